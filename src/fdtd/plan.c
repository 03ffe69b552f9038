#include "fdtd/plan.h"

#include "core/log.h"
#include "driver/solver.h"
#include "fdtd/frames.h"
#include "fdtd/friction.h"
#include "fdtd/geometry.h"
#include "fdtd/slabs.h"

enum { BENCH_STEPS = 4 * FDTD_CHUNK, MOST_FRAMES = 100000 };
static const double most_steps = 1e12;

static fw_status read_stop(struct fw_job *job, struct fdtd_simulation *simulation) {
  struct fw_node *given = job->parameters;
  const struct fw_node *stop = fw_find(given, "stop");
  if (simulation->sources.count == 0) {
    if (simulation->monitors.count == 0 || job->purpose == FW_BENCH)
      return fw_refuse("%s: there are no sources, so there is nothing to step; add one",
                       fw_place(given, "sources"));
    fw_drop_key(given, "stop", "without sources the modes are solved and nothing is stepped");
    return FW_OK;
  }
  const bool has_time = stop && fw_find(stop, "time"), has_steps = stop && fw_find(stop, "steps");
  if (!has_time && !has_steps)
    return fw_refuse("%s: stop needs time or steps; the sources alone last until time %.4g",
                     fw_place(given, "stop"), simulation->sources.end);
  const double steps =
      fmin(has_time ? ceil(fw_number(stop, "time") / simulation->grid.dt * (1 - 1e-12)) : HUGE_VAL,
           has_steps ? fw_number(stop, "steps") : HUGE_VAL);
  if (steps > most_steps)
    return fw_refuse("%s: that time is %.3g steps, and %g are the most", fw_place(stop, "time"), steps,
                     most_steps);
  simulation->planned = (int64_t)steps;
  simulation->decay = fw_number(stop, "decay");
  return FW_OK;
}

static fw_status count_monitor(struct fdtd_simulation *simulation, struct fdtd_monitor *monitor,
                               struct fw_plan *plan) {
  const struct fdtd_grid *grid = &simulation->grid;
  struct fdtd_recorder *recorder = &monitor->recorder;
  const double points = (double)recorder->points, values = (double)recorder->frequency_count * grid->members;
  const double sums = 2 * points * values * (double)grid->real_bytes, complex_bytes = sizeof(double complex);
  plan->device_bytes += fdtd_split_recorder(grid, recorder);
  plan->state_bytes += sums;
  double results = 0; // on the host
  if (monitor->kind <= FDTD_RESONANCES) {
    results = (double)simulation->planned * grid->members * complex_bytes;
    plan->state_bytes += results;
    plan->host_bytes += 4 * results;
  } else if (monitor->kind == FDTD_FRAMES) {
    const int64_t frames = fdtd_frame_count(monitor, simulation->planned);
    if (frames > MOST_FRAMES)
      return fw_refuse("%s: %ld frames are more than the %d that a monitor may write; raise every",
                       fw_place(monitor->entry, "every"), frames, MOST_FRAMES);
    plan->output_bytes += (double)frames * points * grid->layout.parts * (double)grid->real_bytes;
  } else if (monitor->kind == FDTD_DFT) {
    plan->output_bytes += sums;
  } else {
    results = 3 * complex_bytes * values *
              fmax((double)(monitor->angle_counts[0] * monitor->angle_counts[1]), monitor->guide.count + 1);
    plan->host_bytes += points * complex_bytes * (2 + 10 * monitor->guide.count);
  }
  plan->host_bytes += results;
  plan->output_bytes += results;
  return FW_OK;
}

// The values of fields that a source drives on the busiest rank: in its volume, or on its faces.
static double driven_values(const struct fdtd_grid *grid, const struct fdtd_source *source) {
  double sides[3], volume = grid->layout.parts;
  for (int axis = 0; axis < 3; axis++) {
    sides[axis] = fmin(source->region.last[axis] - source->region.first[axis] + 1, grid->points[axis]);
    sides[axis] = axis == 2 ? fmin(sides[axis], grid->most_planes + 2 * FDTD_GHOSTS) : sides[axis];
    volume *= sides[axis];
  }
  if (source->kind == FDTD_CURRENT)
    return volume;
  return 4 * volume * (source->is_sheet ? 1 : 1 / sides[0] + 1 / sides[1] + 1 / sides[2]);
}

static fw_status count_costs(struct fdtd_simulation *simulation, struct fw_plan *plan) {
  const struct fdtd_grid *grid = &simulation->grid;
  double coefficient_bytes = 0, pole_bytes = 0;
  fdtd_estimate_scene(&simulation->scene, &coefficient_bytes, &pole_bytes);
  const struct fdtd_scene *scene = &simulation->scene;
  const struct fdtd_layout *layout = &grid->layout;
  const double planes = fmax(layout->size[2], grid->busy_ranks > 1 ? grid->most_planes + 2 * FDTD_GHOSTS : 0);
  const double index_bytes = planes * (double)fdtd_first_segment(layout, 0, 1) * sizeof(int32_t);
  const double plane_bytes = (double)(layout->parts * layout->plane) * (double)grid->real_bytes;
  const double copy_bytes = (double)fdtd_copy_bytes(grid) + (planes - layout->size[2]) * plane_bytes;
  if (simulation->sources.count > 0) {
    plan->device_bytes = fdtd_count_copies(&simulation->job->device, scene) * copy_bytes +
                         (grid->busy_ranks > 1) * plane_bytes +
                         index_bytes * (!scene->is_uniform[FDTD_E] + !scene->is_uniform[FDTD_H]) +
                         (coefficient_bytes + pole_bytes) / grid->busy_ranks;
    plan->host_bytes = index_bytes * (scene->is_magnetic + 5.5) +
                       (4 * coefficient_bytes + pole_bytes / 2) / grid->busy_ranks;
    plan->state_bytes =
        plane_bytes * (double)(grid->points[2] + fdtd_wall_ghosts(grid, 2, 0) + fdtd_wall_ghosts(grid, 2, 1) +
                               fdtd_pml_cells(grid, 2, 0).count + fdtd_pml_cells(grid, 2, 1).count) +
        pole_bytes;
  }
  for (int i = 0; i < simulation->sources.count; i++) {
    const double values = driven_values(grid, &simulation->sources.list[i]);
    plan->host_bytes += values * FDTD_DRIVE_HOST_BYTES;
    plan->device_bytes += values * FDTD_DRIVE_DEVICE_BYTES;
  }
  for (int i = 0; i < simulation->monitors.count; i++)
    FW_TRY(count_monitor(simulation, &simulation->monitors.list[i], plan));
  plan->steps = simulation->planned * grid->members;
  plan->bench_steps = BENCH_STEPS;
  plan->size_key = "resolution";
  plan->split = fw_format(simulation->job->arena, "%d slab%s along %c, of up to %d planes", grid->busy_ranks,
                          grid->busy_ranks == 1 ? "" : "s", fdtd_axis_name(grid, 2), grid->most_planes);
  return FW_OK;
}

static void say_plan(const struct fw_job *job, const struct fdtd_simulation *simulation) {
  const struct fdtd_grid *grid = &simulation->grid;
  const int *cells = grid->cells;
  fw_say("%d x %d x %d cells of side %g, %s fields in %s precision", cells[fdtd_own_axis(grid, 0)],
         cells[fdtd_own_axis(grid, 1)], cells[fdtd_own_axis(grid, 2)], grid->h,
         grid->layout.parts == 2 ? "complex" : "real", fw_text(job->parameters, "precision"));
  if (simulation->is_stepped)
    fw_say("%s%ld steps of %g%s; the sources end at time %.4g", simulation->decay > 0 ? "up to " : "",
           simulation->planned, grid->dt,
           grid->is_sweep ? fw_format(job->arena, " for each of %d Bloch vectors", grid->members) : "",
           simulation->sources.end);
  if (grid->busy_ranks < job->ranks)
    fw_warn("the grid has work for only %d of the %d ranks", grid->busy_ranks, job->ranks);
}

fw_status fdtd_plan(struct fw_job *job, struct fdtd_simulation *simulation) {
  simulation->job = job;
  FW_TRY(fdtd_read_grid(job, &simulation->grid));
  FW_TRY(fdtd_read_scene(job, &simulation->grid, &simulation->scene));
  fdtd_choose_friction(job, &simulation->scene);
  FW_TRY(fdtd_read_sources(job, &simulation->scene, &simulation->sources));
  fdtd_deal_planes(job, &simulation->scene, &simulation->grid);
  fdtd_lay_out(job, simulation->sources.has_phases, &simulation->grid);
  simulation->is_geometry_only = fw_flag(job->parameters, "geometry_only");
  simulation->is_stepped = simulation->sources.count > 0 && !simulation->is_geometry_only;
  if (simulation->grid.layout.plane > INT32_MAX && !simulation->is_geometry_only)
    return fw_refuse("%s: a plane across %c would hold %.3g values, and %d are the most; lower resolution",
                     fw_place(job->parameters, "resolution"), fdtd_axis_name(&simulation->grid, 2),
                     (double)simulation->grid.layout.plane, INT32_MAX);
  FW_TRY(fdtd_read_monitors(job, &simulation->sources, &simulation->monitors));
  job->plan.output_bytes = fdtd_geometry_bytes(&simulation->grid);
  if (!simulation->is_geometry_only) {
    FW_TRY(read_stop(job, simulation));
    FW_TRY(count_costs(simulation, &job->plan));
  } else if (job->purpose == FW_BENCH) {
    return fw_refuse("%s: with geometry_only there is nothing to time; remove it",
                     fw_place(job->parameters, "geometry_only"));
  }
  say_plan(job, simulation);
  return FW_OK;
}
