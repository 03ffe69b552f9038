#include "fdtd/recorder.h"

#include "core/ranks.h"

#include <math.h>
#include <string.h>

enum { LARGEST_BATCH = 16 };

static int64_t points_of(const struct fdtd_patch *patch) {
  return (int64_t)patch->count[0] * patch->count[1] * patch->count[2];
}

void fdtd_add_patch(const struct fdtd_grid *grid, struct fdtd_recorder *recorder, int component,
                    const double start[3], const int count[3]) {
  struct fdtd_patch *patch = &recorder->patches[recorder->patch_count++];
  *patch = (struct fdtd_patch){component, .first_point = recorder->points};
  for (int axis = 0; axis < 3; axis++) {
    const bool is_uniform = grid->is_flat[axis] && !grid->has_bloch[axis];
    const double index = is_uniform ? 0 : start[axis] - 0.5 * fdtd_is_half(component, axis);
    patch->first[axis] = (int)floor(index);
    patch->fraction[axis] = index - floor(index);
    patch->count[axis] = count[axis];
  }
  recorder->points += points_of(patch);
}

// Planes beyond the walls go to the ranks at the ends.
double fdtd_split_recorder(const struct fdtd_grid *grid, struct fdtd_recorder *recorder) {
  const int64_t first = grid->rank == 0 ? -1 : grid->slab.first;
  const int64_t end = grid->slab.first + grid->slab.count + (grid->rank == grid->busy_ranks - 1);
  int64_t points = 0;
  for (int i = 0; i < recorder->patch_count; i++) {
    const struct fdtd_patch *patch = &recorder->patches[i];
    const struct fw_slab planes = fw_slab_overlap((struct fw_slab){patch->first[2], patch->count[2]},
                                                  (struct fw_slab){first, end - first});
    struct fdtd_patch *own = memcpy(&recorder->own[i], patch, sizeof *patch);
    recorder->skipped[i] = planes.count ? (int)planes.first - patch->first[2] : 0;
    own->first[2] = (int)planes.first;
    own->count[2] = (int)planes.count;
    own->first_point = points;
    for (int axis = 0; axis < 3; axis++)
      own->first[axis] -= grid->origin[axis];
    points += points_of(own);
  }
  recorder->sampling = (struct fdtd_sampling){
      .patch_count = recorder->patch_count, .points = points, .stride = fw_round_up(points, 16)};
  recorder->batch = 1; // they take no more memory than the sums
  while (recorder->batch < LARGEST_BATCH && recorder->batch * recorder->interval < FDTD_CHUNK &&
         recorder->batch * grid->layout.parts <= recorder->frequency_count)
    recorder->batch *= 2;
  return (double)recorder->sampling.stride * (double)grid->real_bytes *
         (recorder->batch * grid->layout.parts + 2.0 * grid->members * (double)recorder->frequency_count);
}

fw_status fdtd_create_recorder(const struct fdtd_engine *engine, struct fdtd_recorder *recorder) {
  struct fdtd_sampling *sampling = &recorder->sampling;
  recorder->engine = engine;
  sampling->layout = engine->layout;
  if (sampling->points == 0)
    return FW_OK;
  const size_t bytes = (size_t)sampling->stride * engine->grid->real_bytes;
  FW_TRY(fw_device_upload(engine->device, &sampling->patches, recorder->own, sizeof recorder->own));
  FW_TRY(fw_device_allocate(engine->device, &sampling->values,
                            bytes * (size_t)(recorder->batch * engine->layout.parts)));
  if (recorder->frequency_count == 0)
    return FW_OK;
  FW_TRY(fdtd_create_feed(engine, FDTD_CHUNK / recorder->interval * recorder->frequency_count * 2,
                          &recorder->phasors));
  return fw_device_allocate(engine->device, &recorder->sums,
                            bytes * (size_t)(2 * recorder->frequency_count * engine->grid->members));
}

fw_status fdtd_send_phasors(const struct fdtd_recorder *recorder, int64_t first_pass) {
  if (!recorder->sums)
    return FW_OK;
  const struct fdtd_grid *grid = recorder->engine->grid;
  const double spacing = 2 * recorder->interval * grid->dt;
  int64_t at = 0;
  for (int passes = recorder->interval; passes <= FDTD_CHUNK; passes += recorder->interval)
    for (int64_t f = 0; f < recorder->frequency_count; f++) {
      const double angle = 4 * M_PI * recorder->frequencies[f] * (double)(first_pass + passes) * grid->dt;
      fdtd_set_real(grid, recorder->phasors.host, at++, spacing * cos(angle));
      fdtd_set_real(grid, recorder->phasors.host, at++, spacing * sin(angle));
    }
  return fw_stream_copy(recorder->engine->stream, recorder->phasors.device, recorder->phasors.host,
                        recorder->phasors.bytes);
}

fw_status fdtd_take_sample(const struct fdtd_recorder *recorder, int state, int place) {
  const struct fdtd_engine *engine = recorder->engine;
  struct fdtd_sampling work = recorder->sampling;
  work.state = engine->copies[state];
  work.values = fdtd_reals_after(engine->grid, work.values, place * work.layout.parts * work.stride);
  return FDTD_LAUNCH(engine, sample, &work);
}

fw_status fdtd_accumulate_if_due(const struct fdtd_recorder *recorder, int member, struct fw_slab run,
                                 int slot, int state) {
  if (!recorder->sums || (slot + 1) % recorder->interval != 0)
    return FW_OK;
  const int sample = slot / recorder->interval,
            place = (sample - (int)run.first / recorder->interval) % recorder->batch;
  FW_TRY(fdtd_take_sample(recorder, state, place));
  if (place + 1 < recorder->batch && slot + recorder->interval < run.first + run.count)
    return FW_OK;
  const struct fdtd_engine *engine = recorder->engine;
  const int64_t stride = recorder->sampling.stride, count = recorder->frequency_count;
  const struct fdtd_accumulation work = {
      stride,
      count,
      place + 1,
      engine->layout.parts,
      recorder->sampling.values,
      fdtd_reals_after(engine->grid, recorder->phasors.device, (sample - place) * count * 2),
      fdtd_reals_after(engine->grid, recorder->sums, member * count * 2 * stride)};
  return FDTD_LAUNCH(engine, accumulate, &work);
}

struct fw_array fdtd_patch_array(struct fw_arena *arena, const struct fdtd_recorder *recorder, int patch,
                                 bool is_turned_back) {
  const struct fdtd_grid *grid = recorder->engine->grid;
  const struct fdtd_patch *own = &recorder->own[patch];
  const int64_t stride = recorder->sampling.stride, count = recorder->frequency_count;
  void *memory = count ? recorder->sums : recorder->sampling.values;
  struct fdtd_window *window = FW_NEW(arena, struct fdtd_window, 1);
  *window =
      (struct fdtd_window){recorder->engine, memory ? fdtd_reals_after(grid, memory, own->first_point) : NULL,
                           6, .stride = {count * 2 * stride, 2 * stride, stride}};
  struct fw_array array = {
      .element = grid->precision == FW_DOUBLE ? FW_FLOAT64 : FW_FLOAT32,
      .axes = 6,
      .shape = {count ? grid->members : 1, fw_max(count, 1), count ? 2 : grid->layout.parts},
      .holding = FW_SPLIT,
      .get = fdtd_window_get,
      .put = fdtd_window_put,
      .context = window};
  array.owned = fw_whole_box(&array);
  const int64_t strides[3] = {1, own->count[0], (int64_t)own->count[0] * own->count[1]};
  for (int axis = 0; axis < 3; axis++) {
    const int place = 5 - (is_turned_back ? fdtd_user_axis(grid, axis) : axis);
    array.shape[place] = recorder->patches[patch].count[axis];
    array.owned.count[place] = own->count[axis];
    array.owned.start[place] = window->first[place] = axis == 2 ? recorder->skipped[patch] : 0;
    window->stride[place] = strides[axis];
  }
  return array;
}

double complex fdtd_sum_factor(const struct fdtd_grid *grid, int component, double frequency) {
  return component < 3 ? 1 : cexp(-M_PI * frequency * grid->dt * FDTD_I);
}

fw_status fdtd_gather_sums(const struct fdtd_recorder *recorder, int member, int64_t frequency,
                           double complex scale, void *sums, double complex *values) {
  const struct fdtd_engine *engine = recorder->engine;
  const struct fdtd_grid *grid = engine->grid;
  const int64_t stride = recorder->sampling.stride;
  if (recorder->sums)
    FW_TRY(fw_stream_copy(
        engine->stream, sums,
        fdtd_reals_after(grid, recorder->sums, (member * recorder->frequency_count + frequency) * 2 * stride),
        2 * (size_t)stride * grid->real_bytes));
  FW_TRY(fw_stream_wait(engine->stream));
  if (recorder->sampling.points < recorder->points)
    memset(values, 0, (size_t)recorder->points * sizeof *values);
#pragma omp parallel for if (stride > FDTD_VALUES_WORTH_THREADS)
  for (int patch = 0; patch < recorder->patch_count; patch++) {
    const struct fdtd_patch *own = &recorder->own[patch];
    const double complex factor =
        scale * fdtd_sum_factor(grid, own->component, recorder->frequencies[frequency]);
    double complex *to = values + recorder->patches[patch].first_point +
                         (int64_t)recorder->skipped[patch] * own->count[0] * own->count[1];
    for (int64_t i = 0, count = points_of(own); i < count; i++) {
      const double a = fdtd_real_at(grid, sums, own->first_point + i),
                   b = fdtd_real_at(grid, sums, stride + own->first_point + i);
      to[i] = CMPLX(creal(factor) * a - cimag(factor) * b, creal(factor) * b + cimag(factor) * a);
    }
  }
  return fdtd_sum_phasors(values, recorder->points);
}

fw_status fdtd_sum_phasors(double complex *values, int64_t count) {
  const int64_t most = 1 << 28; // MPI counts are ints
  for (int64_t done = 0; done < count; done += most)
    FW_TRY(fw_sum_over_ranks((double *)(values + done), (int)(2 * fw_min(most, count - done))));
  return FW_OK;
}
