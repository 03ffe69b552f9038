// Two steps in one pass over memory, on the CPU and in place. A thread marches sheets of rows along z, and
// the second step follows a sheet and a row behind the first. H on a tile's upper faces needs the next tile's
// E, and E on its lower ones the H of the tile before: so those rows take their turns apart from the march.
// The slab of a neighbouring rank may be joined in the same way.
#pragma once

#include "fdtd/errands_cpu.h"
#include "fdtd/team_cpu.h"

// One part of the fields, in one tile.
struct share {
  const struct fdtd_layout *layout;
  const struct fdtd_errands *errands;
  real *state;
  int part;
  struct box all,
      marched[2][2]; // of the first H, and those of each step and field that wait for no other tile
  struct box off_low_faces;
};

FW_INLINE bool holds(const struct box *box, int y, int z) {
  return y >= box->first[1] && y < box->end[1] && z >= box->first[2] && z < box->end[2];
}

FW_INLINE real *psi_of_row(const struct share *share, int axis, int y, int z) {
  return axis == 0 || fdtd_is_in_layer(&share->layout->layers[axis], axis == 1 ? y : z)
             ? share->state + fdtd_psi_offset(share->layout, axis, 0, y, z)
             : NULL;
}

// The first step will go on with the row (next_y, next_z). Each step calls for half of what is new to that.
FW_INLINE void step_at(const struct share *share, struct round *round, unsigned updates, int y, int z,
                       int next_y, int next_z) {
  const struct fdtd_layout *layout = share->layout;
  const int64_t offset = fdtd_offset(layout, 0, 0, y, z);
  struct row row;
  row.fields = share->state + offset;
  row.updates = updates;
  row.coming = share->state + fdtd_offset(layout, 3 * round->step, 0, next_y,
                                          (int)fw_min(next_z + !round->step, layout->size[2] - 1));
  FDTD_EACH (axis, 3) {
    row.psi[axis] = psi_of_row(share, axis, y, z);
    const real *coming = psi_of_row(share, axis, next_y, next_z);
    row.coming_psi[axis] = coming ? coming + 2 * round->step * layout->layers[axis].slot : row.coming;
  }
  FDTD_EACH (i, 2) {
    const int axis = i + 1, at = i ? z : y;
    const int64_t stride = i ? layout->plane : layout->row;
    row.e_beyond[i] = at + 1 < layout->size[axis] ? row.fields + stride : layout->zeros;
    row.h_before[i] = at > 0 ? row.fields + 3 * layout->pitch - stride : layout->zeros;
    FDTD_EACH (field, 2)
      row.decay[axis][field] = ((const real *)layout->decay[axis][field])[at];
  }
  FDTD_EACH (field, 2)
    row.records[field] = fdtd_row_records(layout, (enum fdtd_field)field, y, z);
  if (round->soonest < offset + layout->row)
    step_row_with_errands(round, &row, offset);
  else
    step_row(layout, &row);
}

// The rows of the first step go from `first_y` to `end_y`.
static void march_column(const struct share *share, int first_y, int end_y) {
  struct round rounds[2];
  for (int step = 0; step < 2; step++)
    rounds[step] = start_round(share->layout, share->errands, step, share->part);
  const struct box *box = &share->all;
  const int last_y = (int)fw_min(end_y, box->end[1]) - 1, last_z = box->end[2] - 1;
  for (int z = box->first[2]; z <= last_z + 1; z++)
    for (int y = first_y; y < end_y; y++) {
      const int next_y = y < last_y ? y + 1 : (int)fw_min(first_y, last_y),
                next_z = (int)fw_min(z + (y >= last_y), last_z);
      FDTD_EACH (step, 2) {
        unsigned updates = 0;
        FDTD_EACH (field, 2)
          updates |= (unsigned)holds(&share->marched[step][field], y - step, z - step) << field;
        if (updates)
          step_at(share, &rounds[step], updates, y - step, z - step, next_y, next_z);
      }
    }
}

static void march(const struct share *share, int column_rows) {
  const int first = share->all.first[1], rows = share->all.end[1] + 1 - first;
  const int64_t columns = fw_divide_up(rows, column_rows);
  for (int64_t column = 0; column < columns; column++)
    march_column(share, first + (int)(rows * column / columns), first + (int)(rows * (column + 1) / columns));
}

// The rows of `outer` that are not in `inner`. Those in `with_e` have their E updated too.
static void step_faces(const struct share *share, int step, enum fdtd_field field, const struct box *outer,
                       const struct box *inner, const struct box *with_e) {
  if (memcmp(outer, inner, sizeof *outer) == 0)
    return;
  struct round round = start_round(share->layout, share->errands, step, share->part);
  for (int z = outer->first[2]; z < outer->end[2]; z++)
    for (int y = outer->first[1]; y < outer->end[1]; y++)
      if (holds(inner, y, z))
        y = inner->end[1] - 1;
      else
        step_at(share, &round, 1u << field | (holds(with_e, y, z) ? UPDATES_E : 0), y, z,
                (int)fw_min(y + 1, outer->end[1] - 1), z);
}

// Draws from another core, all at once, what a field's update on a plane will read, and takes back what it
// will write. One by one that would take longer than the rest of the tile.
static void claim_face(const struct share *share, enum fdtd_field field, int z) {
  const struct fdtd_layout *layout = share->layout;
  const int line = FW_LINE_BYTES / sizeof(real);
  for (int y = share->all.first[1]; y < share->all.end[1]; y++) {
    const real *read = share->state + fdtd_offset(layout, 3 * !field, 0, y, field == FDTD_H ? z + 1 : z - 1),
               *written = share->state + fdtd_offset(layout, 3 * field, 0, y, z);
    for (int i = 0; i < 2 * layout->pitch; i += line)
      lanes_prefetch(read + i);
    for (int i = 0; i < 3 * layout->pitch; i += line)
      lanes_prefetch_to_write(written + i);
  }
}

enum turn { FIRST_H_OF_FACES, MARCH, HIGH_FACES, SECOND_E_OF_FACES };

static void take_turn(const struct fdtd_tiling *tiling, const struct fdtd_layout *layout,
                      const struct fdtd_errands *errands, real *state, int tile, enum turn turn) {
  const struct box slab = stepped_box(layout), own = box_of_tile(tiling, tile), none = {0};
  struct share share = {layout, errands, state, 0, own, {{own, own}, {own, own}}, own};
  for (int axis = 1; axis < 3; axis++) {
    if (own.first[axis] == own.end[axis])
      return;
    if (own.first[axis] > slab.first[axis] || (axis == 2 && layout->is_joined[0]))
      share.marched[1][FDTD_E].first[axis] = ++share.off_low_faces.first[axis];
    else if (own.first[axis] > 0) // the lowest ghosts' E needs an H below them
      share.marched[0][FDTD_H].first[axis] = --share.all.first[axis];
    if (own.end[axis] < slab.end[axis] || (axis == 2 && layout->is_joined[1]))
      share.marched[0][FDTD_H].end[axis] = share.marched[1][FDTD_H].end[axis] =
          --share.marched[1][FDTD_E].end[axis];
  }
  const bool is_of_h = turn == FIRST_H_OF_FACES || turn == HIGH_FACES;
  for (; share.part < layout->parts; share.part++, share.state += layout->part) {
    if (tiling->is_cached && (is_of_h ? own.end[2] < slab.end[2] : own.first[2] > slab.first[2]))
      claim_face(&share, is_of_h ? FDTD_H : FDTD_E, is_of_h ? own.end[2] - 1 : own.first[2]);
    if (turn == FIRST_H_OF_FACES)
      step_faces(&share, 0, FDTD_H, &share.all, &share.marched[0][FDTD_H], &none);
    else if (turn == MARCH)
      march(&share, tiling->column_rows);
    else if (turn == HIGH_FACES)
      step_faces(&share, 1, FDTD_H, &own, &share.marched[1][FDTD_H], &share.off_low_faces);
    else
      step_faces(&share, 1, FDTD_E, &own, &share.off_low_faces, &none);
  }
}

struct passing {
  const struct fdtd_layout *layout;
  const struct fdtd_errands *errands;
  real *state;
  fw_status *status; // of the trades
};

static void take_turns(const struct fdtd_tiling *tiling, const void *work, int thread, int threads) {
  const struct passing *passing = work;
  const struct fdtd_errands *errands = passing->errands;
  for (enum turn turn = FIRST_H_OF_FACES;; turn++) {
    for (int tile = thread; tile < tiling->counts[1] * tiling->counts[2]; tile += threads)
      take_turn(tiling, passing->layout, errands, passing->state, tile, turn);
    if (turn == SECOND_E_OF_FACES)
      return;
    meet(threads);
    if (!passing->layout->is_joined[0] && !passing->layout->is_joined[1])
      continue;
    if (thread == 0 && *passing->status == FW_OK)
      *passing->status = errands->trade(errands->traders, turn == MARCH ? FDTD_E : FDTD_H, passing->state);
    meet(threads);
  }
}

static fw_status pass(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                      const struct fdtd_layout *layout, const struct fdtd_errands *errands, const void *from,
                      void *to, int first, int end) {
  fw_status status = FW_OK;
  share_out(take_turns, tiling, &(struct passing){layout, errands, to, &status}, tiling->threads);
  return status;
}
