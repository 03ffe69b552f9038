// Maxwell's equations by finite differences in time. A case without sources only solves its modes.
#include "fdtd/course.h"
#include "fdtd/frames.h"
#include "fdtd/parameters.h"
#include "fdtd/plan.h"
#include "fdtd/results.h"
#include "fdtd/state.h"

static fw_status plan(struct fw_job *job, void **self) {
  *self = FW_NEW(job->arena, struct fdtd_simulation, 1);
  return fdtd_plan(job, *self);
}

static void create_port(struct fdtd_simulation *simulation, struct fdtd_monitor *monitor) {
  const double frequency = monitor->recorder.frequencies[0];
  fdtd_create_guide(simulation->job->arena, &simulation->scene, &monitor->region, &monitor->guide);
  if (simulation->sources.count > 0 && simulation->sources.list[0].kind == FDTD_MODE_SOURCE)
    fdtd_share_if_alike(&monitor->guide, &simulation->sources.list[0].guide, frequency);
  for (struct fdtd_monitor *earlier = simulation->monitors.list; earlier < monitor; earlier++)
    if (earlier->kind == FDTD_MODE)
      fdtd_share_if_alike(&monitor->guide, &earlier->guide, frequency);
}

// The ends of each range of frequencies are solved now, so that a lack of modes shows before the run.
static fw_status create_guides(struct fdtd_simulation *simulation) {
  struct fdtd_sources *sources = &simulation->sources;
  FW_TRY(fdtd_create_sources(simulation->job->arena, sources));
  for (int i = 0; i < simulation->monitors.count; i++) {
    struct fdtd_monitor *monitor = &simulation->monitors.list[i];
    if (monitor->kind == FDTD_MODE)
      create_port(simulation, monitor);
    for (int end = 0; monitor->kind >= FDTD_FLUX && end < 2; end++) {
      const double frequency = monitor->recorder.frequencies[end * (monitor->recorder.frequency_count - 1)];
      if (monitor->kind == FDTD_MODE)
        FW_TRY(fdtd_solve_guide(&monitor->guide, frequency));
      if (sources->count > 0 && sources->list[0].kind == FDTD_MODE_SOURCE)
        FW_TRY(fdtd_solve_guide(&sources->list[0].guide, frequency));
    }
  }
  return FW_OK;
}

static fw_status create_fields(struct fdtd_simulation *simulation) {
  struct fw_job *job = simulation->job;
  struct fdtd_engine *engine = &simulation->engine;
  struct fdtd_stepper *stepper = &simulation->stepper;
  const bool is_busy = !fdtd_is_idle(&simulation->grid);
  simulation->grid.layout.idle = fdtd_idle_components(&simulation->sources);
  if (is_busy)
    fdtd_build_medium(job->arena, &simulation->scene, &simulation->medium);
  FW_TRY(fdtd_create_engine(&job->device, &simulation->scene, &simulation->medium, engine));
  *stepper = (struct fdtd_stepper){engine, .signal_count = simulation->sources.signal_count,
                                   .has_stiff_poles =
                                       fdtd_has_stiff_poles(&simulation->grid, &simulation->scene.materials)};
  if (is_busy) {
    FW_TRY(fdtd_create_lists(engine, &simulation->scene, &simulation->medium, &stepper->lists));
    FW_TRY(fdtd_tile_passes(stepper, &engine->tiling));
    FW_TRY(fdtd_create_ghosts(engine, &simulation->medium, &simulation->monitors, &stepper->ghosts));
    FW_TRY(fdtd_create_feed(engine, 2 * (int64_t)FDTD_CHUNK * stepper->signal_count, &stepper->signals));
  }
  for (int i = 0; i < simulation->monitors.count; i++)
    FW_TRY(fdtd_create_recorder(engine, &simulation->monitors.list[i].recorder));
  FW_TRY(fdtd_create_traces(job, &simulation->monitors, stepper, &simulation->traces));
  simulation->member_device = job->device;
  simulation->member_device.arena = fw_inner_arena(job->arena);
  return fdtd_create_pole_store(simulation);
}

static fw_status create(void *self) {
  struct fdtd_simulation *simulation = self;
  const int members = simulation->grid.members;
  simulation->course.steps = FW_NEW(simulation->job->arena, int64_t, members);
  simulation->course.energies = FW_NEW(simulation->job->arena, double, 2 * members);
  for (int member = 0; member < members; member++)
    simulation->course.energies[2 * member + 1] = -1;
  if (!simulation->is_geometry_only)
    FW_TRY(create_guides(simulation));
  return simulation->is_stepped ? create_fields(simulation) : FW_OK;
}

static fw_status describe_state(void *self, struct fw_contents *state) {
  struct fdtd_simulation *simulation = self;
  if (!simulation->is_stepped)
    return FW_OK;
  fdtd_describe_state(simulation, state);
  return fdtd_list_frames(simulation);
}

static fw_status begin(void *self, bool is_restored) {
  struct fdtd_simulation *simulation = self;
  const struct fdtd_course *course = &simulation->course;
  const char *place = fw_place(simulation->job->parameters, "stop");
  if (!simulation->is_stepped)
    return FW_OK;
  if (course->steps[course->member] > simulation->planned)
    return fw_refuse("%s: the run has already taken %ld steps, to time %g; give a later stop", place,
                     course->steps[course->member],
                     (double)course->steps[course->member] * simulation->grid.dt);
  if (course->member > 0 && course->planned != simulation->planned)
    return fw_refuse("%s: the first members of this sweep ended at their stop, which cannot be moved now; "
                     "--overwrite starts again",
                     place);
  FW_TRY(fdtd_enter_member(simulation));
  return is_restored ? fdtd_complete_state(simulation) : FW_OK;
}

static fw_status advance(void *self, int64_t most_steps, struct fw_advance *done) {
  struct fdtd_simulation *simulation = self;
  if (simulation->is_stepped)
    return fdtd_advance_course(simulation, most_steps, done);
  *done = (struct fw_advance){.fraction = 1, .finished = true};
  return FW_OK;
}

static fw_status describe_results(void *self, struct fw_contents *results) {
  return fdtd_describe_results(self, results);
}

const struct fw_solver fdtd_solver = {
    .name = "fdtd",
    .summary = "electromagnetic fields on a Yee grid: spectra, modes, resonances and far fields",
    .work_unit = "cell steps",
    .keys = fdtd_keys,
    .can_extend = true,
    .plan = plan,
    .create = create,
    .describe_state = describe_state,
    .begin = begin,
    .advance = advance,
    .describe_results = describe_results,
};
