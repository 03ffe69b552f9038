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

// A face of ghosts is walked along y where x is its normal. Else it is walked along x, through whole
// segments.
FW_INLINE int64_t fdtd_wrap_length(const struct fdtd_wrap *work) {
  return work->axis == 0 ? work->layout.size[1] : fw_round_up(work->layout.size[0], FDTD_SEGMENT);
}

FW_INLINE int64_t fdtd_wrap_runs(const struct fdtd_wrap *work) {
  return fw_divide_up(fdtd_wrap_length(work), FDTD_RUN);
}

FW_INLINE int64_t fdtd_wrap_items(const struct fdtd_wrap *work) {
  return fdtd_wrap_runs(work) * work->layout.size[work->axis == 2 ? 1 : 2] * work->ghost_count;
}

// `width` consecutive values: one, or FW_LANES.
FW_KERNEL_INLINE void fdtd_copy_to_ghost(const struct fdtd_wrap *work, const struct fdtd_ghost *ghost,
                                         bool is_half, int64_t offset, int64_t stride, int width) {
  real *to = (real *)work->state + offset;
  const real *from = to + (ghost->source[is_half] - ghost->target) * stride;
  const real a = (real)ghost->real_factor[is_half], b = (real)ghost->imaginary_factor[is_half];
  const lanes value = width == 1 ? lanes_of(*from) : lanes_load(from);
  if (work->layout.parts == 1) {
    lanes_store(to, a * value, width);
    return;
  }
  from += work->layout.part;
  const lanes imaginary = width == 1 ? lanes_of(*from) : lanes_load(from);
  lanes_store(to, a * value - b * imaginary, width);
  lanes_store(to + work->layout.part, a * imaginary + b * value, width);
}

FW_KERNEL_INLINE void fdtd_wrap_cells(const struct fdtd_wrap *work, const struct fdtd_ghost *ghost, int axis,
                                      int x, int y, int z) {
  const struct fdtd_layout *layout = &work->layout;
  const int width = axis == 0 ? 1 : FW_LANES;
  FDTD_EACH (component, 6)
    fdtd_copy_to_ghost(work, ghost, fdtd_is_half(component, axis), fdtd_offset(layout, component, x, y, z),
                       fdtd_axis_step(layout, axis), width);
  FDTD_EACH (normal, 3) {
    const struct fdtd_layer *layer = &layout->layers[normal];
    if (normal != axis && fdtd_is_in_layer(layer, normal == 0 ? x : normal == 1 ? y : z))
      FDTD_EACH (slot, 4)
        fdtd_copy_to_ghost(work, ghost, fdtd_is_half(3 * (slot / 2) + (normal + 2 - slot % 2) % 3, axis),
                           fdtd_psi_offset(layout, normal, x, y, z) + slot * layer->slot, layer->stride[axis],
                           width);
  }
}

FW_KERNEL_INLINE void fdtd_wrap(const struct fdtd_wrap *work, int64_t item) {
  const int axis = work->axis;
  // Ghosts along x are neighbours in memory, and so are given to neighbouring items.
  const int64_t runs = fdtd_wrap_runs(work), ghosts = work->ghost_count;
  const struct fdtd_ghost *ghost = &work->ghosts[axis == 0 ? item % ghosts : item / runs % ghosts];
  const int first = (int)(axis == 0 ? item / ghosts % runs : item % runs) * FDTD_RUN;
  const int end = (int)fw_min(first + FDTD_RUN, fdtd_wrap_length(work)),
            across = (int)(item / (runs * ghosts));
  for (int along = first; along < end; along += axis == 0 ? 1 : FW_LANES)
    if (axis == 0)
      fdtd_wrap_cells(work, ghost, 0, ghost->target, along, across);
    else if (axis == 1)
      fdtd_wrap_cells(work, ghost, 1, along, ghost->target, across);
    else
      fdtd_wrap_cells(work, ghost, 2, along, across, ghost->target);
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

FW_KERNEL_INLINE void fdtd_tap_first(const struct fdtd_tapping *work, int64_t item) {
  const struct fdtd_tap tap = work->taps[item / work->layout.parts];
  const struct fdtd_site site = {
      &work->layout, {tap.x - tap.x % FW_LANES, tap.y, tap.z}, (int)(item % work->layout.parts)};
  const struct fdtd_vector value =
      tap.component < 3 ? fdtd_midway_e(site, work->after) : fdtd_midway_h(site, work->before);
  FDTD_EACH (c, 3)
    if (c == tap.component % 3)
      ((real *)work->values)[item] = lanes_get(value.of[c], tap.x % FW_LANES);
}

FW_KERNEL_INLINE void fdtd_tap_second(const struct fdtd_tapping *work, int64_t item) {
  const struct fdtd_tap tap = work->taps[item / work->layout.parts];
  ((real *)work->values)[item] =
      ((const real *)work->after)[item % work->layout.parts * work->layout.part +
                                  fdtd_offset(&work->layout, tap.component, tap.x, tap.y, tap.z)];
}

FW_INLINE int64_t fdtd_sampling_items(const struct fdtd_sampling *work) {
  return fw_divide_up(work->points, FDTD_RUN);
}

// Only an electric wall ends the storage: components between the nodes are even about it, the rest zero on
// it. Takes as many of `most` points as lie in one row with the same weights, and returns their number.
FW_KERNEL_INLINE int fdtd_sample_row(const struct fdtd_sampling *work, int64_t point, int most) {
  const struct fdtd_layout *layout = &work->layout;
  const struct fdtd_patch *patch = work->patches + work->patch_count - 1;
  while (patch->first_point > point)
    patch--;
  int64_t rest = point - patch->first_point;
  int at[3][2];
  real weight[3][2];
  FDTD_EACH (axis, 3) {
    const int first = patch->first[axis] + (int)(axis == 2 ? rest : rest % patch->count[axis]);
    rest /= patch->count[axis];
    if (axis == 0 && most > 1) {
      const int end = (int)fw_min(patch->first[0] + patch->count[0], layout->size[0] - 1);
      most = first < 0 ? 1 : (int)fw_max(fw_min(most, end - first), 1);
    }
    FDTD_EACH (side, 2) {
      const int index = first + side;
      at[axis][side] = index < 0 ? 0 : index < layout->size[axis] ? index : layout->size[axis] - 1;
      weight[axis][side] = (real)(side ? patch->fraction[axis] : 1 - patch->fraction[axis]);
      if (index != at[axis][side] && !fdtd_is_half(patch->component, axis))
        weight[axis][side] = 0;
    }
  }
  for (int part = 0; part < layout->parts; part++) {
    const real *state = (const real *)work->state + part * layout->part;
    real sums[FDTD_RUN] = {0};
    FDTD_EACH (corner, 8) {
      const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
      const real share = weight[0][i] * weight[1][j] * weight[2][k];
      const real *row = state + fdtd_offset(layout, patch->component, at[0][i], at[1][j], at[2][k]);
      for (int n = 0; share != 0 && n < most; n++)
        sums[n] += share * row[n];
    }
    for (int n = 0; n < most; n++)
      ((real *)work->values)[part * work->stride + point + n] = sums[n];
  }
  return most;
}

FW_KERNEL_INLINE void fdtd_sample(const struct fdtd_sampling *work, int64_t item) {
  const int count = FDTD_RUN == 1 ? 1 : (int)fw_min(FDTD_RUN, work->points - item * FDTD_RUN);
  for (int done = 0; done < count;)
    done += fdtd_sample_row(work, item * FDTD_RUN + done, count - done);
}

FW_INLINE int64_t fdtd_accumulation_items(const struct fdtd_accumulation *work) {
  return work->stride / FW_LANES;
}

FW_KERNEL_INLINE void fdtd_accumulate(const struct fdtd_accumulation *work, int64_t item) {
  const real *values = (const real *)work->values + item * FW_LANES, *phasor = (const real *)work->phasors;
  const lanes a = lanes_load(values), b = work->parts == 2 ? lanes_load(values + work->stride) : lanes_of(0);
  real *sum = (real *)work->sums + item * FW_LANES;
  for (int64_t f = 0; f < work->frequencies; f++, phasor += 2, sum += 2 * work->stride) {
    const lanes real_part = lanes_load(sum) + (a * phasor[0] - b * phasor[1]);
    const lanes imaginary_part = lanes_load(sum + work->stride) + (a * phasor[1] + b * phasor[0]);
    fdtd_store(sum, real_part);
    fdtd_store(sum + work->stride, imaginary_part);
  }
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
