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

// Within the part.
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

// Moves on to the first entry at or beyond an offset, in strides that double and then halve.
FW_INLINE int64_t seek(struct round *round, enum errand errand, int64_t offset) {
  if (round->offsets[errand] >= offset)
    return round->next[errand];
  int64_t below = round->next[errand], stride = 1;
  for (; offset_of_errand(round, errand, below + stride) < offset; stride *= 2)
    below += stride;
  while (stride /= 2)
    below += offset_of_errand(round, errand, below + stride) < offset ? stride : 0;
  round->offsets[errand] = offset_of_errand(round, errand, below + 1);
  return round->next[errand] = below + 1;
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

struct entries {
  int64_t first, end;
};

FW_INLINE void run_stage(const struct round *round, const struct fdtd_listed *given, struct entries entries,
                         void stage(const struct fdtd_listed *, int64_t)) {
  if (entries.first == entries.end)
    return;
  const struct fdtd_listed work = *given;
  const int64_t part = round->part;
  for (int64_t entry = entries.first; entry < entries.end; entry++)
    FDTD_EACH (site, FDTD_SITES_IN_SEGMENT)
      stage(&work, (entry * work.layout.parts + part) * FDTD_SITES_IN_SEGMENT + site);
}

FW_INLINE void run_sources(const struct round *round, enum fdtd_field field, struct entries entries) {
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
    due[errand].first = seek(round, errand, offset);
    due[errand].end = seek(round, errand, offset + round->layout->row);
    round->soonest = fw_min(round->soonest, round->offsets[errand]);
  }
  const unsigned updates = row->updates;
  if (updates & UPDATES_H && round->step == 1)
    run_sources(round, FDTD_H, due[H_SOURCES]);
  if (updates & UPDATES_E && due[POLES].first < due[POLES].end) {
    row->updates = UPDATES_H;
    if (updates & UPDATES_H)
      step_row(round->layout, row);
    run_stage(round, &errands->dispersive, due[POLES], fdtd_add_poles);
    row->updates = UPDATES_E;
  }
  step_row(round->layout, row);
  if (updates & UPDATES_E) {
    run_stage(round, &errands->cut, due[TENSOR], fdtd_add_tensor_terms);
    run_sources(round, FDTD_E, due[E_SOURCES]);
  }
  for (int64_t tap = due[TAPS].first; tap < due[TAPS].end; tap++)
    if (updates >> errands->tapping.taps[tap].component / 3 & 1)
      fdtd_tap(&errands->tapping, tap * round->layout->parts + round->part);
}
