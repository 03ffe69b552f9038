// What poles, off-diagonal terms, sources and probes ask of a row, done while a pass has it in the cache.
#pragma once

#include "fdtd/materials_stages.h"
#include "fdtd/point_stages.h"
#include "fdtd/row_cpu.h"

enum errand { E_SOURCES = FDTD_E, H_SOURCES = FDTD_H, POLES, TENSOR, TAPS, ERRANDS };

// How far one step has come through the lists, in one part of the fields. Rows come in the order of memory.
struct round {
  const struct fdtd_errands *errands;
  const struct fdtd_layout *layout;
  int step, part;
  int64_t next[ERRANDS], offsets[ERRANDS], soonest; // those entries' offsets, and the least of them
};

// Where an entry lies within the part; beyond all rows if the list has ended.
FW_INLINE int64_t offset_of_errand(const struct round *round, enum errand errand, int64_t entry) {
  const struct fdtd_errands *errands = round->errands;
  if (errand <= H_SOURCES) {
    const struct fdtd_injection *injection = &errands->injections[errand];
    return entry < injection->count ? injection->targets[entry] - round->part * round->layout->part
                                    : INT64_MAX;
  }
  if (errand == TAPS) {
    if (entry >= errands->tapping.count)
      return INT64_MAX;
    return fdtd_offset(round->layout, 0, 0, errands->tapping.taps[entry].y, errands->tapping.taps[entry].z);
  }
  const struct fdtd_listed *listed = errand == POLES ? &errands->dispersive : &errands->cut;
  if (entry >= listed->count)
    return INT64_MAX;
  const struct fdtd_special *special = (const struct fdtd_special *)listed->list + entry;
  return fdtd_offset(round->layout, 0, 0, special->y, special->z);
}

struct entries {
  int64_t first, end;
};

// Those of the row at an offset. Other rows' are passed over in strides that double and then halve.
FW_INLINE struct entries take_entries(struct round *round, enum errand errand, int64_t offset) {
  const int64_t end = offset + round->layout->row;
  int64_t entry = round->next[errand], at = round->offsets[errand];
  if (at >= end)
    return (struct entries){0};
  if (at < offset) {
    int64_t stride = 1;
    for (; offset_of_errand(round, errand, entry + stride) < offset; stride *= 2)
      entry += stride;
    while (stride /= 2)
      entry += offset_of_errand(round, errand, entry + stride) < offset ? stride : 0;
    at = offset_of_errand(round, errand, ++entry);
  }
  const int64_t first = entry;
  while (at < end)
    at = offset_of_errand(round, errand, ++entry);
  round->offsets[errand] = at;
  return (struct entries){first, round->next[errand] = entry};
}

static struct round start_round(const struct fdtd_layout *layout, const struct fdtd_errands *errands,
                                int step, int part) {
  struct round round = {errands, layout, step, part, .soonest = INT64_MAX};
  FDTD_EACH (errand, ERRANDS) {
    round.offsets[errand] = errand >= TENSOR && step == 1 ? INT64_MAX : offset_of_errand(&round, errand, 0);
    round.soonest = fw_min(round.soonest, round.offsets[errand]);
  }
  return round;
}

FW_INLINE void run_poles(const struct round *round, const struct row *row, struct entries entries,
                         bool has_friction) {
  const struct fdtd_listed work = round->errands->dispersive;
  const struct fdtd_layout *layout = &work.layout;
  const int32_t *records = row->records[FDTD_E];
  real *fields = row->fields;
  const int part = round->part;
  for (int64_t entry = entries.first; entry < entries.end; entry++)
    FDTD_EACH (i, FDTD_SITES_IN_SEGMENT) {
      const struct fdtd_special special = ((const struct fdtd_special *)work.list)[entry];
      const int x = special.x + i * FW_LANES;
      struct fdtd_vector e = fdtd_load_vector(fields + x, layout->pitch);
      fdtd_step_currents(&work, special, (struct fdtd_site){layout, {x, special.y, special.z}, part},
                         fdtd_row_coefficients(records, layout->pool[FDTD_E], 0, (unsigned)x), has_friction,
                         e, &e);
      fdtd_store_vector(fields + x, layout->pitch, e);
    }
}

FW_INLINE void run_tensor(const struct round *round, struct entries entries) {
  for (int64_t entry = entries.first; entry < entries.end; entry++)
    FDTD_EACH (i, FDTD_SITES_IN_SEGMENT)
      fdtd_add_tensor_terms(&round->errands->cut,
                            (entry * round->layout->parts + round->part) * FDTD_SITES_IN_SEGMENT + i);
}

FW_INLINE void run_sources(const struct round *round, enum fdtd_field field, struct entries entries) {
  if (entries.first == entries.end)
    return;
  struct fdtd_injection work = round->errands->injections[field];
  work.signals = (const real *)work.signals + round->step * round->errands->signal_count;
  for (int64_t entry = entries.first; entry < entries.end; entry++)
    fdtd_inject(&work, entry);
}

// Poles need the old E, and may change it once the row's H has used it. The first step's magnetic sources are
// already in the fields.
static void step_row_with_errands(struct round *round, struct row *row, int64_t offset) {
  const struct fdtd_errands *errands = round->errands;
  struct entries due[ERRANDS];
  round->soonest = INT64_MAX;
  FDTD_EACH (errand, ERRANDS) {
    due[errand] = take_entries(round, errand, offset);
    round->soonest = fw_min(round->soonest, round->offsets[errand]);
  }
  const unsigned updates = row->updates;
  if (updates & UPDATES_H && round->step == 1)
    run_sources(round, FDTD_H, due[H_SOURCES]);
  if (updates & UPDATES_E && due[POLES].first < due[POLES].end) {
    row->updates = UPDATES_H;
    if (updates & UPDATES_H)
      step_row(round->layout, row);
    if (fdtd_has_friction(round->layout))
      run_poles(round, row, due[POLES], true);
    else
      run_poles(round, row, due[POLES], false);
    row->updates = UPDATES_E;
  }
  step_row(round->layout, row);
  if (updates & UPDATES_E) {
    run_tensor(round, due[TENSOR]);
    run_sources(round, FDTD_E, due[E_SOURCES]);
  }
  for (int64_t tap = due[TAPS].first; tap < due[TAPS].end; tap++)
    if (updates >> errands->tapping.taps[tap].component / 3 & 1)
      fdtd_tap(&errands->tapping, tap * round->layout->parts + round->part);
}
