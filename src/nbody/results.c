#include "nbody/results.h"

#include "core/ranks.h"
#include "driver/folder.h"
#include "io/arrays.h"
#include "io/xdmf.h"

// A host array, and how it turns into the user's order, units and frame.
struct view {
  const double *values;
  int width;
  double scale, offset[3];
  struct nbody_order order;
};

static fw_status get_values(void *context, const struct fw_box *box, void *buffer) {
  const struct view *view = context;
  double *to = buffer;
  for (int64_t given = box->start[0]; given < box->start[0] + box->count[0]; given++) {
    const int64_t body = nbody_place_of(view->order, given);
    for (int axis = 0; axis < view->width; axis++)
      *to++ = view->values[nbody_at(body, axis, view->width)] * view->scale + view->offset[axis];
  }
  return FW_OK;
}

static fw_status get_ids(void *context, const struct fw_box *box, void *buffer) {
  for (int64_t i = 0; i < box->count[0]; i++)
    ((uint64_t *)buffer)[i] = (uint64_t)(box->start[0] + i + 1);
  return FW_OK;
}

static struct fw_array split_array(const struct nbody_system *system, const char *path, const char *units,
                                   const char *description, int width) {
  const struct fw_slab own = system->device.own;
  return (struct fw_array){path,
                           units,
                           description,
                           FW_FLOAT64,
                           width > 1 ? 2 : 1,
                           {system->count, width},
                           .holding = FW_SPLIT,
                           .owned = {{own.first}, {own.count, width}}};
}

static void add_view(const struct nbody_system *system, struct fw_contents *contents, const char *path,
                     const char *units, const char *description, struct view view) {
  struct fw_array array = split_array(system, path, units, description, view.width);
  struct view *kept = array.context = FW_NEW(contents->arena, struct view, 1);
  *kept = view;
  kept->order = system->order;
  array.get = get_values;
  fw_add_array(contents, array);
}

struct paths {
  const char *mass, *position, *velocity, *potential, *attributes;
};

static const struct paths result_paths = {"/bodies/mass", "/bodies/position", "/bodies/velocity",
                                          "/bodies/potential", "/bodies"};
// Not in /Parameters, where pynbody would look for the header.
static const struct paths snapshot_paths = {"/PartType1/Masses", "/PartType1/Coordinates",
                                            "/PartType1/Velocities", "/PartType1/Potential", "/Run"};

static void add_bodies(const struct nbody_system *system, double time, const struct paths *paths,
                       struct fw_contents *contents) {
  const struct nbody_frame *frame = &system->frame;
  const struct nbody_units *units = &system->settings.units;
  const double speed = frame->length / frame->time;
  struct view position = {system->host.position, 3, frame->length},
              velocity = {system->host.velocity, 3, speed};
  for (int axis = 0; axis < 3; axis++) {
    position.offset[axis] = frame->origin[axis] + frame->velocity[axis] * time;
    velocity.offset[axis] = frame->velocity[axis];
  }
  add_view(system, contents, paths->mass, units->mass, "mass", (struct view){system->masses, 1, 1});
  add_view(system, contents, paths->position, units->length, "position", position);
  add_view(system, contents, paths->velocity, units->velocity, "velocity", velocity);
  add_view(system, contents, paths->potential, fw_format(contents->arena, "(%s)^2", units->velocity),
           "potential of the other bodies", (struct view){system->host.measure, 1, speed * speed});
  fw_add_number(contents, paths->attributes, "time", time);
  fw_add_number(contents, paths->attributes, "G", units->G);
  const char *unit_system = fw_text(system->job->parameters, "units");
  if (unit_system)
    fw_add_text(contents, paths->attributes, "unit_system", unit_system);
}

void nbody_describe_bodies(const struct nbody_system *system, double time, struct fw_contents *results) {
  const struct nbody_frame *frame = &system->frame;
  const struct nbody_units *units = &system->settings.units;
  add_bodies(system, time, &result_paths, results);
  add_view(system, results, "/bodies/acceleration",
           fw_format(results->arena, "(%s)^2/%s", units->velocity, units->length), "acceleration",
           (struct view){system->host.acceleration, 3, frame->length / frame->time / frame->time});
  if (system->settings.integrator == NBODY_HERMITE)
    add_view(system, results, "/bodies/jerk",
             fw_format(results->arena, "(%s)^3/%s^2", units->velocity, units->length),
             "rate of the acceleration",
             (struct view){system->host.jerk, 3, frame->length / frame->time / frame->time / frame->time});
}

// More than twice the largest coordinate; yt cannot take 0.
static double box_size(const struct nbody_system *system, double time) {
  const struct nbody_frame *frame = &system->frame;
  double largest = frame->length;
  for (int axis = 0; axis < 3; axis++) {
    const double offset = frame->origin[axis] + frame->velocity[axis] * time;
    for (int64_t i = 0; i < system->count; i++)
      largest = fmax(largest, fabs(system->host.position[nbody_at(i, axis, 3)] * frame->length + offset));
  }
  return 2.02 * largest;
}

static void add_header(const struct nbody_system *system, double time, struct fw_contents *contents) {
  const uint32_t counts[6] = {0, (uint32_t)system->count}, none[6] = {0};
  const struct fw_attribute lists[] = {
      {"/Header", "NumPart_ThisFile", FW_UINT32, 6, counts},
      {"/Header", "NumPart_Total", FW_UINT32, 6, counts},
      {"/Header", "NumPart_Total_HighWord", FW_UINT32, 6, none},
      {"/Header", "MassTable", FW_FLOAT64, 6, (double[6]){0}},
      {"/Header", "NumFilesPerSnapshot", FW_INT32, 0, &(int32_t){1}},
  };
  for (int i = 0; i < FW_COUNT_OF(lists); i++)
    fw_add_attribute(contents, lists[i]);
  fw_add_number(contents, "/Header", "Time", time);
  fw_add_number(contents, "/Header", "BoxSize", box_size(system, time));
  fw_add_number(contents, "/Header", "Redshift", 0);
  fw_add_number(contents, "/Header", "Omega0", 0);
  fw_add_number(contents, "/Header", "OmegaLambda", 0);
  fw_add_number(contents, "/Header", "HubbleParam", 1);
}

static const char xdmf_name[] = "snapshots.xmf";

static const char *snapshot_name(struct fw_arena *arena, int64_t number) {
  return fw_format(arena, "snapshots/snapshot_%06ld.hdf5", number);
}

const char *const *nbody_first_files(struct fw_arena *arena) {
  const char **names = FW_NEW(arena, const char *, 3);
  names[0] = xdmf_name;
  names[1] = snapshot_name(arena, 0);
  return names;
}

fw_status nbody_write_snapshot(const struct nbody_system *system, int64_t number, double time) {
  FW_LOCAL_ARENA(arena);
  struct fw_contents contents = {.arena = &arena};
  add_header(system, time, &contents);
  add_bodies(system, time, &snapshot_paths, &contents);
  struct fw_array ids = split_array(system, "/PartType1/ParticleIDs", "1", "place in the input, from 1", 1);
  ids.element = FW_UINT64;
  ids.get = get_ids;
  fw_add_array(&contents, ids);
  const char *path = NULL;
  FW_TRY(fw_folder_claim(system->job->folder, snapshot_name(&arena, number), &path));
  return fw_save_arrays(path, &contents);
}

fw_status nbody_write_xdmf(const struct nbody_system *system, const double *times, int64_t count) {
  FW_LOCAL_ARENA(arena);
  const struct fw_xdmf_field fields[] = {{"Velocities", snapshot_paths.velocity, FW_FLOAT64, true},
                                         {"Masses", snapshot_paths.mass, FW_FLOAT64},
                                         {"Potential", snapshot_paths.potential, FW_FLOAT64}};
  struct fw_xdmf_frame *frames = FW_NEW(&arena, struct fw_xdmf_frame, count);
  for (int64_t i = 0; i < count; i++)
    frames[i] = (struct fw_xdmf_frame){times[i], snapshot_name(&arena, i)};
  const struct fw_xdmf series = {.points = {system->count, snapshot_paths.position},
                                 .fields = fields,
                                 FW_COUNT_OF(fields),
                                 frames,
                                 count};
  const char *path = NULL;
  FW_TRY(fw_folder_claim(system->job->folder, xdmf_name, &path));
  return FW_ON_RANK_0(fw_xdmf_write(path, &series));
}
