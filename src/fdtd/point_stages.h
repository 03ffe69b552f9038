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

enum { FDTD_SAMPLED_RUN = FW_LANES == 1 ? 1 : 256 };

FW_INLINE int64_t fdtd_sampling_items(const struct fdtd_sampling *work) {
  return fw_divide_up(work->points, FDTD_SAMPLED_RUN);
}

// Only an electric wall ends the storage: components between the nodes are even about it, the rest zero on
// it. Takes as many of `room` points as lie in one row with the same weights, and returns their number. It
// may spoil the rest.
FW_KERNEL_INLINE int fdtd_sample_row(const struct fdtd_sampling *work, int64_t point, int room) {
  int most = room;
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
  int64_t offsets[8];
  real shares[8];
  FDTD_EACH (corner, 8) {
    const int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
    shares[corner] = weight[0][i] * weight[1][j] * weight[2][k];
    offsets[corner] = fdtd_offset(layout, patch->component, at[0][i], at[1][j], at[2][k]);
  }
  for (int part = 0; part < layout->parts; part++)
    for (int n = 0; n < most; n += FW_LANES) {
      const real *state = (const real *)work->state + part * layout->part + n;
      lanes sum = lanes_of(0);
      FDTD_EACH (corner, 8)
        if (shares[corner] != 0)
          sum += shares[corner] * lanes_load(state + offsets[corner]);
      real *to = (real *)work->values + part * work->stride + point + n;
      if (n + FW_LANES <= room)
        fdtd_store(to, sum);
      else
        lanes_store(to, sum, most - n);
    }
  return most;
}

FW_KERNEL_INLINE void fdtd_sample(const struct fdtd_sampling *work, int64_t item) {
  const int64_t first = item * FDTD_SAMPLED_RUN;
  const int count = FW_LANES == 1 ? 1 : (int)fw_min(FDTD_SAMPLED_RUN, work->points - first);
  for (int done = 0; done < count;)
    done += fdtd_sample_row(work, first + done, count - done);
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
