// The first or the second step of one row on the CPU. H and E are updated in one loop, so that most values go
// from one update to the other in registers.
#pragma once

#include "core/lanes_hints.h"
#include "core/lanes_stream.h"
#include "fdtd/sites.h"

// The fields of FW_LANES cells after the first step. A row of them ends with one that stays zero.
struct kept {
  struct fdtd_vector e, h;
};

// Their psi along one axis, by its slot.
struct kept_psi {
  lanes of[4];
};

// A row as the layout has it. Psi is NULL along an axis where the row has none.
struct stored {
  real *fields, *psi[3];
};

// The next row: its H and psi, and the E of the plane beyond it. The processor's own guesses fall behind, so
// each step calls for a share of these, which keeps memory busy all the time.
struct coming {
  const real *e, *h, *psi[3];
  const int32_t *records; // of E
};

// The first step goes from `stored` to `kept`, and the second back. Pairs are along y and z.
struct row {
  struct stored stored;
  struct kept *kept;
  struct kept_psi *psi[3];
  const int32_t *records[2]; // of each field
  real decay[3][2];          // along y and z, for each field

  struct coming coming;

  // For the first step.
  const real *stored_beyond[2];
  const struct kept *kept_before[2];
  real *owed; // where the results of the row before are to be streamed, or NULL
  const real *results;

  // For the second.
  const struct kept *kept_beyond[2];
  const struct fdtd_vector *h_before[2]; // after that step
  struct fdtd_vector *h;                 // is given this row's; it is one of those two
};

// What is known of a row at compile time.
enum { PSI_Y = 1, PSI_Z = 2, FLAT_Y = 4, FLAT_Z = 8, IDLE = 16 }; // IDLE multiplies enum fdtd_idle

FW_INLINE bool is_stepped(unsigned traits, int component) {
  return !(traits / IDLE >> component & 1);
}

struct place {
  const struct fdtd_layout *layout;
  const struct row *row;
  int step;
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

FW_INLINE void call_field(unsigned traits, enum fdtd_field field, const real *values, int64_t pitch,
                          int64_t x) {
  if (traits < IDLE)
    call_ahead(values, 3, x);
  FDTD_EACH (c, 3)
    if (traits >= IDLE && is_stepped(traits, 3 * field + c))
      call_ahead(values + c * pitch, 1, x);
}

// Of an array with an entry for each FW_LANES cells.
#define ENTRY_AT(array, x)                                                                                   \
  ((__typeof__(array))((real *)(array) + (x) * (int64_t)(sizeof *(array) / sizeof(lanes))))

// The slopes of the other field, given at these cells and at those beside them along each axis.
FW_INLINE struct fdtd_slopes slopes_of(struct place at, enum fdtd_field updated, struct fdtd_vector own,
                                       const struct fdtd_vector *along_x, const struct fdtd_vector *along_y,
                                       const struct fdtd_vector *along_z) {
  const struct fdtd_vector *const beside[3] = {along_x, along_y, at.traits & FLAT_Z ? &own : along_z};
  struct fdtd_slopes slopes;
  FDTD_EACH (axis, 3)
    FDTD_EACH (k, 2) {
      const int c = (axis + 1 + k) % 3;
      const lanes value = axis > 0            ? beside[axis]->of[c]
                          : updated == FDTD_H ? lanes_shifted(own.of[c], along_x->of[c], 1)
                                              : lanes_shifted(along_x->of[c], own.of[c], FW_LANES - 1);
      slopes.of[axis][k] = fdtd_slope(updated, own.of[c], value);
    }
  return slopes;
}

FW_INLINE void stretch(struct place at, enum fdtd_field field, int axis, lanes slopes[2]) {
  const struct row *row = at.row;
  const int64_t x = axis == 0 ? at.layer_x : at.x,
                stride = axis == 0 ? at.layout->layers[0].slot : at.layout->pitch;
  const lanes decay = axis == 0 ? lanes_load((const real *)at.layout->decay[0][field] + at.x)
                                : lanes_of(row->decay[axis][field]);
  if (at.step == 1 && field == FDTD_H)
    call_ahead(row->coming.psi[axis], 4, x);
  FDTD_EACH (k, 2) {
    if (!is_stepped(at.traits, 3 * field + (axis + 2 - k) % 3))
      continue;
    real *stored = row->stored.psi[axis] + (2 * field + k) * stride + x;
    lanes *kept = &ENTRY_AT(row->psi[axis], x)->of[2 * field + k];
    lanes psi = at.step == 0 ? lanes_load(stored) : *kept;
    slopes[k] = fdtd_stretch(slopes[k], decay, &psi);
    if (at.step == 0)
      *kept = psi;
    else
      fdtd_store(stored, psi);
  }
}

FW_INLINE struct fdtd_vector advanced(struct place at, enum fdtd_field field, struct fdtd_vector value,
                                      struct fdtd_slopes slopes) {
  FDTD_EACH (axis, 3)
    if (axis == 0 ? at.is_in_layer : at.traits & (axis == 1 ? PSI_Y : PSI_Z))
      stretch(at, field, axis, slopes.of[axis]);
  if (at.traits & FLAT_Y)
    slopes.of[1][0] = slopes.of[1][1] = lanes_of(0);
  const int32_t *records = at.row->records[field];
  if (field == FDTD_E && !records)
    __builtin_unreachable();
  const struct fdtd_vector curl = fdtd_curl(&slopes);
  const struct fdtd_vector coefficient =
      fdtd_row_coefficients(records, at.layout->pool[field], (real)at.layout->courant, (unsigned)at.x);
  FDTD_EACH (c, 3)
    value.of[c] = fdtd_advance(field, value.of[c], coefficient.of[c], curl.of[c]);
  return value;
}

// These two take the new H of the cells before these, and return these cells'.
FW_INLINE struct fdtd_vector take_first_step(struct place at, struct fdtd_vector before) {
  const struct row *row = at.row;
  const int64_t x = at.x;
  const int pitch = at.layout->pitch;
  const real *from = row->stored.fields + x;
  call_field(at.traits, FDTD_E, row->coming.e, pitch, x);
  if (at.traits < IDLE && row->owed)
    FDTD_EACH (i, 6)
      lanes_stream(row->owed + 6 * x + i * FW_LANES, lanes_load(row->results + 6 * x + i * FW_LANES));
  const struct fdtd_vector e = fdtd_load_vector(from, pitch);
  const struct fdtd_vector h =
      advanced(at, FDTD_H, fdtd_load_vector(from + 3 * pitch, pitch),
               fdtd_row_slopes(FDTD_H, from, row->stored_beyond[0] + x, row->stored_beyond[1] + x, pitch,
                               x + FW_LANES == pitch));
  const struct fdtd_vector new_e =
      advanced(at, FDTD_E, e,
               slopes_of(at, FDTD_E, h, &before, &ENTRY_AT(row->kept_before[0], x)->h,
                         &ENTRY_AT(row->kept_before[1], x)->h));
  struct kept *kept = ENTRY_AT(row->kept, x);
  FDTD_EACH (c, 3) {
    if (is_stepped(at.traits, c))
      kept->e.of[c] = new_e.of[c];
    if (is_stepped(at.traits, 3 + c))
      kept->h.of[c] = h.of[c];
  }
  return h;
}

FW_INLINE struct fdtd_vector take_second_step(struct place at, struct fdtd_vector before) {
  const struct row *row = at.row;
  const int64_t x = at.x, pitch = at.layout->pitch;
  const struct kept *kept = ENTRY_AT(row->kept, x);
  call_field(at.traits, FDTD_H, row->coming.h, pitch, x);
  call_ahead(at.layout->pool[FDTD_E], 3,
             (int64_t)row->coming.records[(uint64_t)x / FDTD_SEGMENT] * FDTD_SEGMENT);
  const struct fdtd_vector e = kept->e;
  const struct fdtd_vector h =
      advanced(at, FDTD_H, kept->h,
               slopes_of(at, FDTD_H, e, &kept[1].e, &ENTRY_AT(row->kept_beyond[0], x)->e,
                         &ENTRY_AT(row->kept_beyond[1], x)->e));
  const struct fdtd_vector new_e = advanced(
      at, FDTD_E, e,
      slopes_of(at, FDTD_E, h, &before, ENTRY_AT(row->h_before[0], x), ENTRY_AT(row->h_before[1], x)));
  FDTD_EACH (c, 3) {
    if (is_stepped(at.traits, c))
      fdtd_store(row->stored.fields + c * pitch + x, new_e.of[c]);
    if (!is_stepped(at.traits, 3 + c))
      continue;
    ENTRY_AT(row->h, x)->of[c] = h.of[c];
    fdtd_store(row->stored.fields + (3 + c) * pitch + x, h.of[c]);
  }
  return h;
}

// Whole segments, as the stages work on them.
FW_INLINE int stepped_width(const struct fdtd_layout *layout) {
  return (int)fw_round_up(layout->size[0], FDTD_SEGMENT);
}

FW_INLINE void step_cells(const struct fdtd_layout *layout, const struct row *row, int step,
                          unsigned traits) {
  const int64_t width = stepped_width(layout), low = layout->layers[0].low, high = layout->layers[0].high;
  struct fdtd_vector before = {0};
  for (int64_t x = 0; x < width;) {
    if (x >= low)
      for (const int64_t end = fw_min(high, width); x < end; x += FW_LANES) {
        const struct place at = {layout, row, step, traits, x};
        before = step == 0 ? take_first_step(at, before) : take_second_step(at, before);
      }
    const int64_t end = x < low ? fw_min(low, width) : width, skipped = x < low ? 0 : high - low;
    for (; x < end; x += FW_LANES) {
      const struct place at = {layout, row, step, traits, x, true, x - skipped};
      before = step == 0 ? take_first_step(at, before) : take_second_step(at, before);
    }
  }
}

FW_INLINE void step_row(const struct fdtd_layout *layout, const struct row *row, int step) {
  const unsigned traits = (row->stored.psi[1] ? PSI_Y : 0) | (row->stored.psi[2] ? PSI_Z : 0) |
                          (layout->is_flat[1] ? FLAT_Y : 0) | (layout->is_flat[2] ? FLAT_Z : 0) |
                          IDLE * layout->idle;
#define STEP_IF(known)                                                                                       \
  case known:                                                                                                \
    step_cells(layout, row, step, known);                                                                    \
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
  default:
    __builtin_unreachable();
  }
}

// On copies, which the compiler knows that no store to a field can change.
FW_INLINE void step_copy(const struct fdtd_layout *layout, const struct row *row, int step) {
  const struct fdtd_layout own_layout = *layout;
  const struct row own_row = *row;
  step_row(&own_layout, &own_row, step);
}

static __attribute__((noinline)) void first_step(const struct fdtd_layout *layout, const struct row *row) {
  step_copy(layout, row, 0);
}

static __attribute__((noinline)) void second_step(const struct fdtd_layout *layout, const struct row *row) {
  step_copy(layout, row, 1);
}
