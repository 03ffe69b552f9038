// The stages that serve sources, walls, monitors and checkpoints.
#pragma once

#include "fdtd/sites.h"

// Consecutive values that make one item: a GPU wants many items, and a CPU little arithmetic on indices.
enum { FDTD_RUN = FW_LANES == 1 ? 1 : 64 };

FW_INLINE int64_t fdtd_injection_items(const struct fdtd_injection *work) {
  return work->count;
}

FW_KERNEL_INLINE void fdtd_inject(const struct fdtd_injection *work, int64_t item) {
  real sum = 0;
  for (int64_t term = work->first[item]; term < work->first[item + 1]; term++)
    sum += ((const real *)work->weights)[term] * ((const real *)work->signals)[work->signal_of[term]];
  ((real *)work->state)[work->targets[item]] += sum;
}

// Along x an item is a row's ghosts, or on a GPU one of them. Else it is a run of whole segments of one row.
FW_INLINE int64_t fdtd_wrap_items_in_row(const struct fdtd_wrap *work) {
  return work->axis > 0 ? fw_divide_up(fw_round_up(work->layout.size[0], FDTD_SEGMENT), FDTD_RUN)
                        : fw_divide_up(work->ghost_count, FDTD_RUN);
}

FW_INLINE int64_t fdtd_wrap_items(const struct fdtd_wrap *work) {
  return fdtd_wrap_items_in_row(work) * (work->axis == 1 ? work->ghost_count : work->layout.size[1]) *
         (work->axis == 2 ? work->ghost_count : work->layout.size[2]);
}

// `width` consecutive values. The imaginary parts lie `part` further on, unless that is 0.
FW_KERNEL_INLINE void fdtd_copy_to_ghost(real *to, const real *from, int64_t part, real a, real b,
                                         int width) {
  const lanes value = width == 1 ? lanes_of(*from) : lanes_load(from);
  const lanes imaginary = width == 1 ? lanes_of(from[part]) : lanes_load(from + part);
  lanes_store(to, part ? a * value - b * imaginary : a * value, width);
  if (part)
    lanes_store(to + part, a * imaginary + b * value, width);
}

FW_KERNEL_INLINE void fdtd_wrap_cells(const struct fdtd_wrap *work, const struct fdtd_ghost *ghost, int axis,
                                      int x, int y, int z, int64_t part, int width) {
  const struct fdtd_layout *layout = &work->layout;
  const int shifts[2] = {ghost->source[0] - ghost->target, ghost->source[1] - ghost->target};
  const real a[2] = {(real)ghost->real_factor[0], (real)ghost->real_factor[1]};
  const real b[2] = {(real)ghost->imaginary_factor[0], (real)ghost->imaginary_factor[1]};
  FDTD_EACH (component, 6) {
    const bool is_half = fdtd_is_half(component, axis);
    real *to = (real *)work->state + fdtd_offset(layout, component, x, y, z);
    fdtd_copy_to_ghost(to, to + shifts[is_half] * fdtd_axis_step(layout, axis), part, a[is_half], b[is_half],
                       width);
  }
  FDTD_EACH (normal, 3) {
    const struct fdtd_layer *layer = &layout->layers[normal];
    if (normal != axis && fdtd_is_in_layer(layer, normal == 0 ? x : normal == 1 ? y : z))
      FDTD_EACH (slot, 4) {
        const bool is_half = fdtd_is_half(3 * (slot / 2) + (normal + 2 - slot % 2) % 3, axis);
        real *to = (real *)work->state + fdtd_psi_offset(layout, normal, x, y, z) + slot * layer->slot;
        fdtd_copy_to_ghost(to, to + shifts[is_half] * (axis == 0 ? 1 : layer->stride[axis]), part, a[is_half],
                           b[is_half], width);
      }
  }
}

FW_KERNEL_INLINE void fdtd_wrap_parts(const struct fdtd_wrap *work, int64_t item, int64_t part) {
  const int axis = work->axis;
  const int64_t in_row = fdtd_wrap_items_in_row(work), row = item / in_row,
                rows = axis == 1 ? work->ghost_count : work->layout.size[1];
  const int first = (int)(item % in_row) * FDTD_RUN, y = (int)(row % rows), z = (int)(row / rows);
  const int end = FDTD_RUN == 1 ? first + 1
                                : (int)fw_min(first + FDTD_RUN,
                                              axis == 0 ? work->ghost_count
                                                        : fw_round_up(work->layout.size[0], FDTD_SEGMENT));
  const bool is_shift = FW_LANES >= (int)FDTD_GHOSTS && work->is_shift;
  for (int x = first; x<end; x += axis> 0 ? FW_LANES : is_shift ? FDTD_GHOSTS : 1)
    if (axis == 0 && is_shift)
      fdtd_wrap_cells(work, &work->ghosts[x], 0, work->ghosts[x].target, y, z, part, FDTD_GHOSTS);
    else if (axis == 0)
      fdtd_wrap_cells(work, &work->ghosts[x], 0, work->ghosts[x].target, y, z, part, 1);
    else if (axis == 1)
      fdtd_wrap_cells(work, &work->ghosts[y], 1, x, work->ghosts[y].target, z, part, FW_LANES);
    else
      fdtd_wrap_cells(work, &work->ghosts[z], 2, x, y, work->ghosts[z].target, part, FW_LANES);
}

FW_KERNEL_INLINE void fdtd_wrap(const struct fdtd_wrap *work, int64_t item) {
  if (work->layout.parts == 1)
    fdtd_wrap_parts(work, item, 0);
  else
    fdtd_wrap_parts(work, item, work->layout.part);
}

FW_INLINE int64_t fdtd_parcel_items(const struct fdtd_parcel *work) {
  return work->count * (FDTD_LONGEST_SPAN / FDTD_RUN);
}

FW_KERNEL_INLINE void fdtd_carry(const struct fdtd_parcel *work, int64_t item) {
  const struct fdtd_span span = work->spans[item / (FDTD_LONGEST_SPAN / FDTD_RUN)];
  real *state = (real *)work->state + span.start, *packed = (real *)work->packed + span.packed;
  real *to = work->unpacks ? state : packed;
  const real *from = work->unpacks ? packed : state;
  const int64_t first = item % (FDTD_LONGEST_SPAN / FDTD_RUN) * FDTD_RUN;
  for (int64_t i = first; i < fw_min(first + FDTD_RUN, span.length); i++)
    to[i] = from[i];
}

FW_INLINE int64_t fdtd_tapping_items(const struct fdtd_tapping *work) {
  return work->count * work->layout.parts;
}

FW_KERNEL_INLINE void fdtd_tap_midway(const struct fdtd_tapping *work, int64_t item) {
  const struct fdtd_tap tap = work->taps[item / work->layout.parts];
  const struct fdtd_site site = {
      &work->layout, {tap.x - tap.x % FW_LANES, tap.y, tap.z}, (int)(item % work->layout.parts)};
  const struct fdtd_vector value =
      tap.component < 3 ? fdtd_midway_e(site, work->after) : fdtd_midway_h(site, work->before);
  FDTD_EACH (c, 3)
    if (c == tap.component % 3)
      ((real *)work->values)[item] = lanes_get(value.of[c], tap.x % FW_LANES);
}

FW_KERNEL_INLINE void fdtd_tap(const struct fdtd_tapping *work, int64_t item) {
  const struct fdtd_tap tap = work->taps[item / work->layout.parts];
  ((real *)work->values)[item] =
      ((const real *)work->after)[item % work->layout.parts * work->layout.part +
                                  fdtd_offset(&work->layout, tap.component, tap.x, tap.y, tap.z)];
}

// The stored values that a point of a patch lies between, in the first part, and their shares in it.
struct fdtd_stencil {
  int64_t offsets[8];
  real shares[8];
};

// Only an electric wall ends the storage: components between the nodes are even about it, the rest zero on
// it.
FW_KERNEL_INLINE struct fdtd_stencil fdtd_stencil_of(const struct fdtd_layout *layout,
                                                     const struct fdtd_patch *patch, const int point[3]) {
  int at[3][2];
  real weight[3][2];
  FDTD_EACH (axis, 3)
    FDTD_EACH (side, 2) {
      const int index = patch->first[axis] + point[axis] + side;
      at[axis][side] = index < 0 ? 0 : index < layout->size[axis] ? index : layout->size[axis] - 1;
      weight[axis][side] = (real)(side ? patch->fraction[axis] : 1 - patch->fraction[axis]);
      if (index != at[axis][side] && !fdtd_is_half(patch->component, axis))
        weight[axis][side] = 0;
    }
  struct fdtd_stencil stencil;
  FDTD_EACH (corner, 8) {
    const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
    stencil.shares[corner] = weight[0][i] * weight[1][j] * weight[2][k];
    stencil.offsets[corner] = fdtd_offset(layout, patch->component, at[0][i], at[1][j], at[2][k]);
  }
  return stencil;
}

enum { FDTD_FREQUENCIES_IN_ITEM = 8 };

FW_INLINE int64_t fdtd_accumulation_items(const struct fdtd_accumulation *work) {
  return work->stride / FW_LANES * fw_divide_up(work->frequencies, FDTD_FREQUENCIES_IN_ITEM);
}

FW_KERNEL_INLINE void fdtd_accumulate_parts(const struct fdtd_accumulation *work, int64_t item, int parts) {
  const int64_t stride = work->stride, point = item * FW_LANES % stride,
                first = item * FW_LANES / stride * FDTD_FREQUENCIES_IN_ITEM;
  const int count = (int)fw_min(work->frequencies - first, FDTD_FREQUENCIES_IN_ITEM);
  real *stored = (real *)work->sums + 2 * first * stride + point;
  lanes sums[2 * FDTD_FREQUENCIES_IN_ITEM];
  FDTD_EACH (i, 2 * FDTD_FREQUENCIES_IN_ITEM)
    sums[i] = i / 2 < count ? lanes_load(stored + i * stride) : lanes_of(0);
  for (int sample = 0; sample < work->samples; sample++) {
    const real *values = (const real *)work->values + sample * parts * stride + point;
    const real *phasors = (const real *)work->phasors + 2 * (sample * work->frequencies + first);
    const lanes a = lanes_load(values), b = lanes_load(values + (parts - 1) * stride);
    FDTD_EACH (f, FDTD_FREQUENCIES_IN_ITEM)
      if (f < count) {
        const real cosine = phasors[2 * f], sine = phasors[2 * f + 1];
        sums[2 * f] += parts == 2 ? a * cosine - b * sine : a * cosine;
        sums[2 * f + 1] += parts == 2 ? a * sine + b * cosine : a * sine;
      }
  }
  FDTD_EACH (i, 2 * FDTD_FREQUENCIES_IN_ITEM)
    if (i / 2 < count)
      fdtd_store(stored + i * stride, sums[i]);
}

FW_KERNEL_INLINE void fdtd_accumulate(const struct fdtd_accumulation *work, int64_t item) {
  if (work->parts == 1)
    fdtd_accumulate_parts(work, item, 1);
  else
    fdtd_accumulate_parts(work, item, 2);
}

FW_INLINE int64_t fdtd_packing_items(const struct fdtd_packing *work) {
  int64_t items = fw_divide_up(work->count[FDTD_PACKED_AXES - 1], FDTD_RUN);
  for (int axis = 0; axis < FDTD_PACKED_AXES - 1; axis++)
    items *= work->count[axis];
  return items;
}

FW_KERNEL_INLINE void fdtd_pack(const struct fdtd_packing *work, int64_t item) {
  const int64_t length = work->count[FDTD_PACKED_AXES - 1], runs = fw_divide_up(length, FDTD_RUN);
  const int64_t first = item % runs * FDTD_RUN, step = work->stride[FDTD_PACKED_AXES - 1];
  int64_t row = item / runs;
  real *packed = (real *)work->packed + row * length, *strided = (real *)work->strided;
  FDTD_EACH (i, FDTD_PACKED_AXES - 1) {
    const int axis = FDTD_PACKED_AXES - 2 - i;
    strided += row % work->count[axis] * work->stride[axis];
    row /= work->count[axis];
  }
  for (int64_t i = first; i < fw_min(first + FDTD_RUN, length); i++)
    if (work->unpacks)
      strided[i * step] = packed[i];
    else
      packed[i] = strided[i * step];
}
