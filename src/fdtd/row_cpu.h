// One step of one row on the CPU, in place. H and E are updated in one loop, so that most values go from one
// update to the other in registers.
#pragma once

#include "core/lanes_hints.h"
#include "fdtd/sites.h"

enum { UPDATES_E = 1 << FDTD_E, UPDATES_H = 1 << FDTD_H };

// Pairs are along y and z.
struct row {
  real *fields, *psi[3]; // psi is NULL along an axis where the row has none
  const real *e_beyond[2], *h_before[2];
  const int32_t *records[2]; // of each field
  real decay[3][2];          // along y and z, for each field
  unsigned updates;

  // Three components and psi that a later row will be the first to touch. The processor's own guesses fall
  // behind, so each row calls for some, which keeps memory busy all the time.
  const real *coming, *coming_psi[3];
};

// What is known of a row at compile time.
enum { PSI_Y = 1, PSI_Z = 2, FLAT_Y = 4, FLAT_Z = 8, IDLE = 16 }; // IDLE multiplies enum fdtd_idle

// In a line, the components along it have no curl.
FW_INLINE bool is_stepped(unsigned traits, int component) {
  return !(traits / IDLE >> component & 1) && !(traits & FLAT_Z && component % 3 == 0);
}

struct place {
  const struct fdtd_layout *layout;
  const struct row *row;
  unsigned traits;
  int64_t x;
  bool is_in_layer; // along x
  int64_t layer_x;
};

// As x goes through a row, this goes through `count` times as many values.
FW_INLINE void call_ahead(const real *values, int count, int64_t x) {
  FDTD_EACH (line, (count * FW_VECTOR_BYTES + FW_LINE_BYTES - 1) / FW_LINE_BYTES)
    lanes_prefetch((const char *)(values + count * x) + line * FW_LINE_BYTES);
}

FW_INLINE void stretch(struct place at, enum fdtd_field field, int axis, lanes slopes[2]) {
  const struct row *row = at.row;
  const int64_t x = axis == 0 ? at.layer_x : at.x,
                stride = axis == 0 ? at.layout->layers[0].slot : at.layout->pitch;
  const lanes decay = axis == 0 ? lanes_load((const real *)at.layout->decay[0][field] + at.x)
                                : lanes_of(row->decay[axis][field]);
  if (field == FDTD_H && at.traits < FLAT_Y)
    call_ahead(row->coming_psi[axis], 2, x);
  FDTD_EACH (k, 2) {
    if (!is_stepped(at.traits, 3 * field + (axis + 2 - k) % 3))
      continue;
    real *stored = row->psi[axis] + (2 * field + k) * stride + x;
    lanes psi = lanes_load(stored);
    slopes[k] = fdtd_stretch(slopes[k], decay, &psi);
    fdtd_store(stored, psi);
  }
}

FW_INLINE struct fdtd_vector advanced(struct place at, enum fdtd_field field, struct fdtd_vector value,
                                      struct fdtd_slopes slopes) {
  FDTD_EACH (axis, 3) {
    if (axis == 0 ? at.is_in_layer : at.traits & (axis == 1 ? PSI_Y : PSI_Z))
      stretch(at, field, axis, slopes.of[axis]);
    if (axis > 0 && at.traits & (axis == 1 ? FLAT_Y : FLAT_Z))
      slopes.of[axis][0] = slopes.of[axis][1] = lanes_of(0);
  }
  const int32_t *records = at.row->records[field];
  if (field == FDTD_E && !records)
    __builtin_unreachable();
  const struct fdtd_vector curl = fdtd_curl(&slopes);
  const struct fdtd_vector coefficient =
      fdtd_row_coefficients(records, at.layout->pool[field], (real)at.layout->courant, (unsigned)at.x);
  FDTD_EACH (c, 3)
    if (is_stepped(at.traits, 3 * field + c)) {
      value.of[c] = fdtd_advance(field, value.of[c], coefficient.of[c], curl.of[c]);
      fdtd_store(at.row->fields + (3 * field + c) * (int64_t)at.layout->pitch + at.x, value.of[c]);
    }
  return value;
}

// Takes the new H of the cells before these, and returns these cells'.
FW_INLINE struct fdtd_vector step_vector(struct place at, struct fdtd_vector before) {
  const struct row *row = at.row;
  const int64_t x = at.x, pitch = at.layout->pitch;
  const real *fields = row->fields + x;
  const struct fdtd_vector e = fdtd_load_vector(fields, pitch);
  struct fdtd_vector h = fdtd_load_vector(fields + 3 * pitch, pitch);
  if (row->updates & UPDATES_H) {
    if (at.traits < FLAT_Y)
      call_ahead(row->coming, 3, x);
    h = advanced(at, FDTD_H, h,
                 fdtd_row_slopes(FDTD_H, fields, row->e_beyond[0] + x, row->e_beyond[1] + x, pitch,
                                 x + FW_LANES == pitch));
  }
  if (!(row->updates & UPDATES_E))
    return h;
  struct fdtd_slopes slopes;
  FDTD_EACH (axis, 3)
    FDTD_EACH (k, 2) {
      const int c = (axis + 1 + k) % 3;
      slopes.of[axis][k] = fdtd_slope(FDTD_E, h.of[c],
                                      axis == 0 ? lanes_shifted(before.of[c], h.of[c], FW_LANES - 1)
                                                : lanes_load(row->h_before[axis - 1] + c * pitch + x));
    }
  advanced(at, FDTD_E, e, slopes);
  return h;
}

// Whole segments, as the stages work on them.
FW_INLINE int stepped_width(const struct fdtd_layout *layout) {
  return (int)fw_round_up(layout->size[0], FDTD_SEGMENT);
}

FW_INLINE void step_cells(const struct fdtd_layout *layout, const struct row *row, unsigned traits) {
  const int64_t width = stepped_width(layout), low = layout->layers[0].low, high = layout->layers[0].high;
  struct fdtd_vector before = {0};
  for (int64_t x = 0; x < width;) {
    if (x >= low)
      for (const int64_t end = fw_min(high, width); x < end; x += FW_LANES)
        before = step_vector((struct place){layout, row, traits, x}, before);
    const int64_t end = x < low ? fw_min(low, width) : width, skipped = x < low ? 0 : high - low;
    for (; x < end; x += FW_LANES)
      before = step_vector((struct place){layout, row, traits, x, true, x - skipped}, before);
  }
}

// On copies, which the compiler knows that no store to a field can change.
static __attribute__((noinline)) void step_row(const struct fdtd_layout *given_layout,
                                               const struct row *given_row) {
  const struct fdtd_layout layout = *given_layout;
  const struct row row = *given_row;
  const unsigned traits = (row.psi[1] ? PSI_Y : 0) | (row.psi[2] ? PSI_Z : 0) |
                          (layout.is_flat[1] ? FLAT_Y : 0) | (layout.is_flat[2] ? FLAT_Z : 0) |
                          IDLE * layout.idle;
#define STEP_IF(known)                                                                                       \
  case known:                                                                                                \
    step_cells(&layout, &row, known);                                                                        \
    break
  switch (traits) {
    STEP_IF(0);
    STEP_IF(PSI_Y);
    STEP_IF(PSI_Z);
    STEP_IF(PSI_Y | PSI_Z);
    STEP_IF(FLAT_Y);
    STEP_IF(FLAT_Y | PSI_Z);
    STEP_IF(FLAT_Y | IDLE * FDTD_EVEN_IDLE);
    STEP_IF(FLAT_Y | PSI_Z | IDLE * FDTD_EVEN_IDLE);
    STEP_IF(FLAT_Y | IDLE * FDTD_ODD_IDLE);
    STEP_IF(FLAT_Y | PSI_Z | IDLE * FDTD_ODD_IDLE);
    STEP_IF(FLAT_Y | FLAT_Z);
    STEP_IF(FLAT_Y | FLAT_Z | IDLE * FDTD_EVEN_IDLE);
    STEP_IF(FLAT_Y | FLAT_Z | IDLE * FDTD_ODD_IDLE);
  default:
    __builtin_unreachable();
  }
}
