#include "viewer/bodies.h"

#include "core/counts.h"
#include "io/hdf5_file.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BODIES = 1 << 25, SAMPLES = 4096 };

static const struct layout {
  const char *masses, *vectors[2], *header, *time;
} snapshot = {"/PartType1/Masses", {"/PartType1/Coordinates", "/PartType1/Velocities"}, "/Header", "Time"},
  results = {"/bodies/mass", {"/bodies/position", "/bodies/velocity"}, "/bodies", "time"};

static int64_t common_divisor(int64_t a, int64_t b) {
  return b ? common_divisor(b, a % b) : a;
}

// Steps of the golden section visit every body once, and spread evenly from the start.
static int64_t shuffling_stride(int64_t count) {
  int64_t stride = (int64_t)(0.618034 * (double)count);
  while (common_divisor(stride, count) != 1)
    stride++;
  return stride;
}

// Returns the reach.
static double center_and_shuffle(const double *masses, double (*from)[3], int64_t count, float (*to)[3]) {
  double mass = 0, moment[3] = {0}, most_squared = 0;
  for (int64_t i = 0; i < count; i++) {
    mass += masses[i];
    for (int axis = 0; axis < 3; axis++)
      moment[axis] += masses[i] * from[i][axis];
  }
  for (int64_t i = 0; i < count; i++) {
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      from[i][axis] -= mass > 0 ? moment[axis] / mass : 0;
      squared += from[i][axis] * from[i][axis];
    }
    most_squared = squared > most_squared ? squared : most_squared;
  }
  const double reach = most_squared > 0 ? sqrt(most_squared) : 1;
  const int64_t stride = shuffling_stride(count);
  for (int64_t i = 0, body = 0; i < count; i++, body += body + stride < count ? stride : stride - count)
    for (int axis = 0; axis < 3; axis++)
      to[i][axis] = (float)(from[body][axis] / reach);
  return reach;
}

static int compare(const void *first, const void *second) {
  const float a = *(const float *)first, b = *(const float *)second;
  return (a > b) - (a < b);
}

// A few escapers or a thin halo must not shrink the cluster to a dot.
static double extent_of(const struct viewer_bodies *bodies) {
  float distances[SAMPLES];
  const int64_t count = fw_min(bodies->count, SAMPLES);
  for (int64_t i = 0; i < count; i++) {
    const float *at = bodies->vectors[VIEWER_POSITIONS] + 3 * i;
    distances[i] = hypotf(hypotf(at[0], at[1]), at[2]);
  }
  qsort(distances, (size_t)count, sizeof *distances, compare);
  const double share = (double)distances[count * 9 / 10];
  return 1.25 * (share > 0 ? share : 1) * bodies->reach[VIEWER_POSITIONS];
}

static fw_status read_file(struct fw_arena *arena, struct fw_h5 *file, struct viewer_bodies *bodies) {
  const struct layout *layout = fw_h5_has(file, snapshot.masses) ? &snapshot : &results;
  if (!fw_h5_has(file, layout->masses))
    return fw_refuse("%s holds no bodies; it is not from an nbody run", file->path);
  int axes = 0;
  int64_t shape[FW_MOST_AXES];
  FW_TRY(fw_h5_shape(file, layout->masses, &axes, shape));
  const int64_t count = bodies->count = shape[0];
  if (axes != 1 || count < 1 || count > MOST_BODIES)
    return fw_refuse("%s in %s must list from 1 to %d bodies", layout->masses, file->path, MOST_BODIES);
  FW_TRY(fw_h5_read_value(file, layout->header, layout->time, FW_FLOAT64, &bodies->time));
  FW_LOCAL_ARENA(scratch);
  double *masses = FW_NEW(&scratch, double, count), *vectors = FW_NEW(&scratch, double, 3 * count);
  const struct fw_box box = {.count = {count, 3}};
  FW_TRY(fw_h5_read(file, layout->masses, FW_FLOAT64, &box, masses));
  for (int space = 0; space < 2; space++) {
    FW_TRY(fw_h5_shape(file, layout->vectors[space], &axes, shape));
    if (axes != 2 || shape[0] != count || shape[1] != 3)
      return fw_refuse("%s in %s is not %ld by 3", layout->vectors[space], file->path, count);
    FW_TRY(fw_h5_read(file, layout->vectors[space], FW_FLOAT64, &box, vectors));
    if (!fw_is_finite(FW_FLOAT64, vectors, 3 * count) || !fw_is_finite(FW_FLOAT64, masses, count))
      return fw_refuse("%s has bodies that are not finite", file->path);
    bodies->vectors[space] = FW_NEW(arena, float, 3 * count);
    bodies->reach[space] =
        center_and_shuffle(masses, (double(*)[3])vectors, count, (float(*)[3])bodies->vectors[space]);
  }
  bodies->extent = extent_of(bodies);
  return FW_OK;
}

fw_status viewer_read_bodies(struct fw_arena *arena, const char *path, struct viewer_bodies *bodies) {
  struct fw_h5 file;
  FW_TRY(fw_h5_open(&file, path));
  const fw_status status = read_file(arena, &file, bodies);
  fw_h5_close(&file);
  return status;
}
