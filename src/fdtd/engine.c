#include "fdtd/engine.h"

#include "core/ranks.h"

#include <math.h>
#include <string.h>

enum { PACKED_REALS = 1 << 20, MARGIN_BYTES = 256 }; // rows are read one cell past their ends

// What a wave's amplitude falls by on its way through an absorber and back.
static const double absorber_attenuation = 1e5;

size_t fdtd_copy_bytes(const struct fdtd_grid *grid) {
  return (size_t)(grid->layout.parts * grid->layout.part) * grid->real_bytes;
}

int fdtd_count_copies(const struct fw_device *device, const struct fdtd_scene *scene) {
  return device->is_gpu || scene->materials.current_count > 0 ? 2 : 1;
}

fw_status fdtd_upload_reals(const struct fdtd_grid *grid, const struct fw_device *device, void *pointer,
                            const double *values, int64_t count) {
  FW_LOCAL_ARENA(arena);
  void *reals = fw_allocate(&arena, (size_t)count, grid->real_bytes);
  for (int64_t i = 0; i < count; i++)
    fdtd_set_real(grid, reals, i, values[i]);
  return fw_device_upload(device, pointer, reals, (size_t)count * grid->real_bytes);
}

fw_status fdtd_create_feed(const struct fdtd_engine *engine, int64_t count, struct fdtd_feed *feed) {
  feed->bytes = (size_t)count * engine->grid->real_bytes;
  FW_TRY(fw_staging_allocate(engine->device, &feed->host, feed->bytes));
  return fw_device_allocate(engine->device, &feed->device, feed->bytes);
}

// Both are 1 on an electric wall and beyond the storage, so that nothing gathers there.
static fw_status upload_profiles(struct fdtd_engine *engine, double index, int axis, bool is_half) {
  const struct fdtd_grid *grid = engine->grid;
  const int count = axis == 0 ? grid->layout.pitch : grid->layout.size[axis];
  double *decay = engine->decay[axis][is_half] = FW_NEW(engine->device->arena, double, count);
  FW_LOCAL_ARENA(arena);
  double *damping = FW_NEW(&arena, double, count);
  const double strongest = 3 * log(absorber_attenuation) / (2 * index * grid->thickness); // in 1/h
  for (int i = 0; i < count; i++) {
    const double cells = grid->origin[axis] + i + 0.5 * is_half;
    const bool is_live = cells > 0 && i < grid->layout.size[axis];
    decay[i] = is_live ? fdtd_pml_decay(grid->courant, index, fdtd_depth(grid, FDTD_PML, axis, cells)) : 1;
    damping[i] =
        is_live ? exp(-2 * grid->courant * strongest * pow(fdtd_depth(grid, FDTD_ABSORBER, axis, cells), 2))
                : 1;
  }
  FW_TRY(fdtd_upload_reals(grid, engine->device, &engine->layout.decay[axis][is_half], decay, count));
  return fdtd_upload_reals(grid, engine->device, &engine->layout.damping[axis][is_half], damping, count);
}

static fw_status upload_friction(struct fdtd_engine *engine, const struct fdtd_scene *scene, int axis,
                                 int k) {
  if (!scene->damped[axis][0] && !scene->damped[axis][1])
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  const struct fdtd_grid *grid = engine->grid;
  const int count = axis == 0 ? grid->layout.pitch : grid->layout.size[axis];
  double *friction = FW_NEW(&arena, double, count);
  for (int i = 0; i < count; i++)
    if (scene->damped[axis][2 * (grid->origin[axis] + i) > grid->cells[axis]] >> (axis + 1 + k) % 3 & 1)
      friction[i] = 1 - pow(engine->decay[axis][0][i], 2);
  return fdtd_upload_reals(grid, engine->device, &engine->layout.friction[axis][k], friction, count);
}

static fw_status upload_index(const struct fdtd_engine *engine, const int32_t *records,
                              struct fdtd_index *index) {
  const struct fdtd_layout *layout = &engine->layout;
  const int64_t row = fdtd_first_segment(layout, 1, 0), plane = fdtd_first_segment(layout, 0, 1);
  int planes = layout->size[2], rows = 1;
  while (planes > 1 && memcmp(records + (planes - 1) * plane, records + (planes - 2) * plane,
                              (size_t)plane * sizeof *records) == 0)
    planes--;
  for (int z = 0; z < planes; z++)
    for (int y = layout->size[1] - 1; y >= rows; y--)
      if (memcmp(records + z * plane + y * row, records + z * plane + (y - 1) * row,
                 (size_t)row * sizeof *records) != 0)
        rows = y + 1;
  *index = (struct fdtd_index){NULL, planes - 1, rows - 1, (unsigned)(rows * row), (unsigned)row};
  FW_LOCAL_ARENA(arena);
  int32_t *kept = FW_NEW(&arena, int32_t, planes * row * rows);
  for (int z = 0; z < planes; z++)
    memcpy(kept + z * (int64_t)index->plane, records + z * plane, index->plane * sizeof *kept);
  return fw_device_upload(engine->device, &index->records, kept,
                          (size_t)planes * index->plane * sizeof *kept);
}

static fw_status allocate_with_margins(const struct fw_device *device, void **memory, size_t bytes) {
  char *start = NULL;
  FW_TRY(fw_device_allocate(device, &start, bytes + 2 * (size_t)MARGIN_BYTES));
  *memory = start + MARGIN_BYTES;
  return FW_OK;
}

fw_status fdtd_create_engine(const struct fw_device *device, const struct fdtd_scene *scene,
                             const struct fdtd_medium *medium, struct fdtd_engine *engine) {
  const struct fdtd_grid *grid = scene->grid;
  *engine =
      (struct fdtd_engine){grid, device, FW_PICK_KERNELS(fdtd_kernels, device->instructions, grid->precision),
                           .layout = grid->layout,
                           .runs_errands = !device->is_gpu && !fdtd_has_stiff_poles(grid, &scene->materials)};
  struct fdtd_layout *layout = &engine->layout;
  FW_TRY(fw_stream_create(device, &engine->stream));
  if (fdtd_is_idle(grid))
    return FW_OK;
  layout->is_joined[0] = engine->runs_errands && grid->rank > 0;
  layout->is_joined[1] = engine->runs_errands && grid->rank + 1 < grid->busy_ranks;
  for (int i = 0; i < fdtd_count_copies(device, scene); i++)
    FW_TRY(allocate_with_margins(device, &engine->copies[i], fdtd_copy_bytes(grid)));
  FW_TRY(allocate_with_margins(device, (void **)&layout->zeros, (size_t)layout->row * grid->real_bytes));
  FW_TRY(fw_device_allocate(device, &engine->packed, PACKED_REALS * grid->real_bytes));
  FW_TRY(fw_device_allocate(device, &engine->energies, (size_t)grid->slab.count * sizeof(double)));
  for (int axis = 0; axis < 3; axis++)
    for (int i = 0; i < 2; i++) {
      FW_TRY(upload_profiles(engine, sqrt(scene->all.base->eps * scene->all.base->mu), axis, i));
      FW_TRY(upload_friction(engine, scene, axis, i));
    }
  for (int field = 0; field < 1 + scene->is_magnetic; field++) {
    const struct fdtd_records *records = &medium->coefficients[field];
    FW_TRY(upload_index(engine, records->of_segment, &layout->indices[field]));
    FW_TRY(fdtd_upload_reals(grid, device, &layout->pool[field], records->values,
                             records->count * 3 * layout->segment));
  }
  return FW_OK;
}

// Axes that continue each other are joined, since every row costs its divisions.
static struct fdtd_packing packing_of(const struct fdtd_window *window, const struct fw_box *box,
                                      bool is_put) {
  struct fdtd_packing work = {{1, 1, 1, 1, 1, 1}, {0}, window->memory, window->engine->packed, is_put};
  for (int axis = window->axes - 1, last = FDTD_PACKED_AXES - 1; axis >= 0; axis--) {
    const int64_t stride = window->stride[axis];
    work.strided = fdtd_reals_after(window->engine->grid, work.strided,
                                    (box->start[axis] - window->first[axis]) * stride);
    if (box->count[axis] == 1)
      continue;
    if (work.count[last] > 1 && stride != work.count[last] * work.stride[last])
      last--;
    work.stride[last] = work.count[last] == 1 ? stride : work.stride[last];
    work.count[last] *= box->count[axis];
  }
  return work;
}

static fw_status move_box(const struct fdtd_window *window, const struct fw_box *box, char *buffer,
                          bool is_put) {
  const struct fdtd_engine *engine = window->engine;
  for (struct fw_box piece = {0}; fw_next_piece(box, window->axes, PACKED_REALS, &piece);) {
    const struct fdtd_packing work = packing_of(window, &piece, is_put);
    const size_t bytes = (size_t)fw_box_size(&piece, window->axes) * engine->grid->real_bytes;
    FW_TRY(fw_stream_copy(engine->stream, engine->packed, buffer, is_put ? bytes : 0));
    FW_TRY(FDTD_LAUNCH(engine, pack, &work));
    FW_TRY(fw_stream_copy(engine->stream, buffer, engine->packed, is_put ? 0 : bytes));
    buffer += bytes;
  }
  return fw_stream_wait(engine->stream);
}

fw_status fdtd_window_get(void *context, const struct fw_box *box, void *buffer) {
  return move_box(context, box, buffer, false);
}

fw_status fdtd_window_put(void *context, const struct fw_box *box, void *buffer) {
  return move_box(context, box, buffer, true);
}

fw_status fdtd_total_energy(const struct fdtd_engine *engine, double *energy) {
  const struct fdtd_grid *grid = engine->grid;
  FW_LOCAL_ARENA(arena);
  double *planes = FW_NEW(&arena, double, grid->points[2]);
  if (!fdtd_is_idle(grid)) {
    FW_TRY(
        FDTD_LAUNCH(engine, sum_energy, &engine->layout, engine->copies[engine->current], engine->energies));
    FW_TRY(fw_stream_copy(engine->stream, planes + grid->slab.first, engine->energies,
                          (size_t)grid->slab.count * sizeof(double)));
    FW_TRY(fw_stream_wait(engine->stream));
  }
  FW_TRY(fw_sum_over_ranks(planes, grid->points[2]));
  *energy = 0;
  for (int z = 0; z < grid->points[2]; z++)
    *energy += planes[z];
  *energy *= grid->courant / 2 * pow(grid->h, !grid->is_flat[0] + !grid->is_flat[1] + !grid->is_flat[2]);
  return FW_OK;
}
