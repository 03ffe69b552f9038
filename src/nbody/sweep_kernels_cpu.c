// A thread takes a batch of test particles through a whole sweep, in block steps of the batch's own. It keeps
// them sorted by rung, so that the active ones fill whole vectors.
#include "nbody/cpu_loops.h"
#include "nbody/hermite_updates.h"
#include "nbody/sweep_kernels.h"

enum { BATCH = 512 };

// The first rows of each array of struct nbody_hermite_state, which starts with the masses.
enum { POSITION = 0, VELOCITY = 3, ACCELERATION = 6, JERK = 9, LEFTOVER = 12, LAST_TICK = 15, STEP, ROWS };

// The padding keeps rows out of each other's cache sets.
typedef double batch_row[BATCH + 24];

struct batch {
  _Alignas(64) batch_row rows[ROWS], sums[NBODY_MOTION], above, below;
  _Alignas(64) int64_t is_restless[BATCH]; // its step changes
  int32_t bodies[BATCH];
  uint8_t rungs[BATCH];
  int32_t count, on_rung[NBODY_RUNGS];
  real masses[NBODY_FEW_MASSES * NBODY_HERMITE_ROWS];
  struct nbody_clock clock;
  struct nbody_sweep_tally tally;
};

struct sweeping {
  const struct nbody_arrays *arrays;
  const struct nbody_clock *clock;
  const struct nbody_trail *trail;
  struct nbody_sweep_tally *tally;
};

static void copy_batch(struct batch *batch, const struct nbody_arrays *arrays, bool stores) {
  const struct nbody_hermite_state state = nbody_hermite_state_of(arrays);
  batch_row *row = batch->rows;
  for (int array = 1; array < NBODY_HERMITE_ARRAYS; array++) {
    const int rows = nbody_rows_in_state(array);
    for (int i = 0; i < batch->count; i++) {
      double *values = state.arrays[array] + nbody_at(batch->bodies[i], 0, rows);
      for (int k = 0; k < rows; k++) {
        if (stores)
          values[k * NBODY_GROUP] = row[k][i];
        else
          row[k][i] = values[k * NBODY_GROUP];
      }
    }
    row += rows;
  }
}

// Takes those of `bodies` that have a step to take, and tallies the rest.
static void load_batch(struct batch *batch, const struct sweeping *sweeping, struct fw_slab bodies) {
  const struct nbody_arrays *arrays = sweeping->arrays;
  const double until = (double)sweeping->trail->until;
  int32_t entries[BATCH], count = 0;
  for (int64_t body = bodies.first; body < bodies.first + bodies.count; body++) {
    const int32_t entry = nbody_entry_of(body, batch->clock.only_evaluates ? 1 : (int64_t)arrays->step[body]);
    if (batch->clock.only_evaluates || arrays->last_tick[body] + arrays->step[body] <= until)
      entries[count++] = entry;
    else if (arrays->last_tick[body] <= until)
      batch->tally.on_rung[entry % NBODY_RUNGS]++;
  }
  batch->count = count;
  nbody_sort_queue(&batch->clock, NBODY_RUNGS - 1, entries, count, batch->bodies);
  for (int rung = 0, start = 0; rung < NBODY_RUNGS; start = batch->clock.ends[rung++]) {
    batch->on_rung[rung] = batch->clock.ends[rung] - start;
    memset(batch->rungs + start, rung, (size_t)batch->on_rung[rung]);
  }
  copy_batch(batch, arrays, false);
  // The rest of the last vector is never due.
  for (int i = count; i % FW_LANES; i++)
    for (int row = 0; row < ROWS; row++)
      batch->rows[row][i] = row == STEP ? 2.0 * NBODY_TICKS : 0;
}

FW_INLINE struct nbody_path path_of(const struct batch *batch, int axis, int i) {
  return (struct nbody_path){batch->rows[POSITION + axis][i], batch->rows[VELOCITY + axis][i],
                             batch->rows[ACCELERATION + axis][i], batch->rows[JERK + axis][i]};
}

FW_INLINE void pull_vector(struct batch *batch, struct nbody_force force, int64_t massive, int first) {
  const struct nbody_moment moment = nbody_next_moment(&batch->clock);
  union {
    struct nbody_motion vectors;
    real numbers[NBODY_MOTION][FW_LANES];
  } targets;
#pragma omp simd
  for (int lane = 0; lane < FW_LANES; lane++) {
    const double elapsed = nbody_elapsed(moment, batch->rows[LAST_TICK][first + lane]);
    FW_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      targets.numbers[axis][lane] = nbody_predict_position(path_of(batch, axis, first + lane), elapsed);
      targets.numbers[3 + axis][lane] =
          (real)nbody_predict_velocity(path_of(batch, axis, first + lane), elapsed);
    }
  }
  struct nbody_motion sum = {nbody_vector_of(0, 0, 0), nbody_vector_of(0, 0, 0)};
  for (int64_t mass = 0; mass < massive; mass++) {
    const real *source = batch->masses + nbody_at(mass, 0, NBODY_HERMITE_ROWS);
    nbody_pull_with_jerk(force, targets.vectors, nbody_spread_point(source),
                         nbody_spread(source + NBODY_VELOCITY_ROW * NBODY_GROUP), &sum);
  }
  const lanes totals[NBODY_MOTION] = {sum.value.x, sum.value.y, sum.value.z,
                                      sum.rate.x,  sum.rate.y,  sum.rate.z};
  FW_UNROLL
  for (int k = 0; k < NBODY_MOTION; k++)
    *(double_lanes *)(batch->sums[k] + first) =
        (double)NBODY_MOTION_GAIN * LANES_CONVERT(totals[k], double_lanes);
}

static void predict_masses(struct batch *batch, const struct nbody_source *masses, int64_t massive) {
  const struct nbody_moment moment = nbody_next_moment(&batch->clock);
  for (int64_t mass = 0; mass < massive; mass++)
    nbody_predict(&masses[mass], moment, batch->masses + nbody_at(mass, 0, NBODY_HERMITE_ROWS));
}

// The whole of it, so that no particle is rounded otherwise for its place. Returns how many were due.
FW_INLINE int64_t correct_vector(struct batch *batch, const struct nbody_clock *clock, int first) {
  const double tick = (double)clock->next_tick;
  const double longest = (double)fw_min(clock->longest, clock->next_tick & -clock->next_tick);
  batch_row *rows = batch->rows;
  int64_t due = 0;
#pragma GCC ivdep
#pragma GCC unroll 1
  for (int i = first; i < first + FW_LANES; i++) {
    const struct nbody_mover mover = {{path_of(batch, 0, i), path_of(batch, 1, i), path_of(batch, 2, i)},
                                      {rows[LEFTOVER][i], rows[LEFTOVER + 1][i], rows[LEFTOVER + 2][i]},
                                      0,
                                      rows[STEP][i]};
    const double sums[NBODY_MOTION] = {batch->sums[0][i], batch->sums[1][i], batch->sums[2][i],
                                       batch->sums[3][i], batch->sums[4][i], batch->sums[5][i]};
    const struct nbody_correction now = nbody_correct(clock, &mover, sums);
    const bool is_due = rows[LAST_TICK][i] + mover.step == tick;
    FW_UNROLL
    for (int axis = 0; axis < 3; axis++) {
      rows[POSITION + axis][i] = is_due ? now.position[axis] : mover.paths[axis].position;
      rows[VELOCITY + axis][i] = is_due ? now.velocity[axis] : mover.paths[axis].velocity;
      rows[ACCELERATION + axis][i] = is_due ? sums[axis] : mover.paths[axis].acceleration;
      rows[JERK + axis][i] = is_due ? sums[3 + axis] : mover.paths[axis].jerk;
      rows[LEFTOVER + axis][i] = is_due ? now.leftover[axis] : mover.leftover[axis];
    }
    rows[LAST_TICK][i] = is_due ? tick : rows[LAST_TICK][i];
    batch->above[i] = now.criterion.above;
    batch->below[i] = now.criterion.below;
    const bool grows = (mover.step < longest) & nbody_allows(now.criterion, 2 * mover.step);
    batch->is_restless[i] = is_due & (grows | !nbody_allows(now.criterion, mover.step));
    due += is_due;
  }
  return due;
}

// Vector by vector, so that the corrector's roots are taken during the next one's sums.
static int64_t step_active(struct batch *batch, const struct nbody_arrays *arrays) {
  const struct nbody_clock clock = batch->clock;
  int64_t due = 0;
  for (int first = 0; first < clock.active; first += FW_LANES) {
    NBODY_BY_LAW(arrays->law, pull_vector(batch, nbody_force_of(arrays->law, FORM), arrays->massive, first));
    due += clock.only_evaluates ? 0 : correct_vector(batch, &clock, first);
  }
  return due;
}

// Returns whether any has changed.
static bool choose_steps(struct batch *batch) {
  bool has_changed = false;
  for (int i = 0, active = batch->clock.active; i < active; i++) {
    if (!batch->is_restless[i])
      continue;
    const int64_t step = nbody_choose_step(&batch->clock, (int64_t)batch->rows[STEP][i],
                                           (struct nbody_criterion){batch->above[i], batch->below[i]});
    if (step == 0)
      batch->tally.stuck = (unsigned long long)nbody_earliness(batch->clock.next_tick);
    has_changed = true;
    batch->rows[STEP][i] = (double)fw_max(step, 1);
    batch->on_rung[batch->rungs[i]]--;
    batch->rungs[i] = (uint8_t)nbody_rung_of(fw_max(step, 1));
    batch->on_rung[batch->rungs[i]]++;
  }
  return has_changed;
}

#define SWAP(type, array, i, j)                                                                              \
  do {                                                                                                       \
    const type kept_ = (array)[i];                                                                           \
    (array)[i] = (array)[j];                                                                                 \
    (array)[j] = kept_;                                                                                      \
  } while (0)

// Few have changed their rungs, so only those that are out of place are moved.
static void sort_active(struct batch *batch) {
  const int highest = nbody_rung_of(batch->clock.next_tick);
  int32_t unsettled[NBODY_RUNGS], *ends = batch->clock.ends;
  for (int rung = 0, end = 0; rung <= highest; rung++) {
    unsettled[rung] = end;
    ends[rung] = end += batch->on_rung[rung];
  }
  for (int rung = 0; rung < highest; rung++) {
    for (int i = unsettled[rung]; i < ends[rung]; i++) {
      for (int home = batch->rungs[i]; home != rung; home = batch->rungs[i]) {
        int j = unsettled[home];
        while (batch->rungs[j] == home)
          j++;
        unsettled[home] = j + 1;
        FW_UNROLL
        for (int row = 0; row < ROWS; row++)
          SWAP(double, batch->rows[row], i, j);
        SWAP(int32_t, batch->bodies, i, j);
        SWAP(uint8_t, batch->rungs, i, j);
      }
    }
  }
}

// After a sweep that was cut short, particles may be any number of their steps ahead of the clock.
static int64_t first_due_tick(const struct batch *batch) {
  double first = HUGE_VAL;
  for (int i = 0; i < batch->count; i++)
    first = fmin(first, batch->rows[LAST_TICK][i] + batch->rows[STEP][i]);
  return (int64_t)first;
}

static void step_batch(struct batch *batch, const struct sweeping *sweeping) {
  const struct nbody_trail *trail = sweeping->trail;
  struct nbody_clock *clock = &batch->clock;
  for (int64_t entry = 0, steps = 0; clock->tick < trail->until && !batch->tally.stuck; steps++) {
    nbody_aim_clock(clock);
    if (clock->next_tick > trail->until)
      return;
    if (steps == NBODY_MOST_SWEPT_STEPS) {
      batch->tally.halted = (unsigned long long)nbody_earliness(clock->tick);
      return;
    }
    while (trail->ticks[entry] < clock->next_tick)
      entry++;
    predict_masses(batch, trail->masses + entry * sweeping->arrays->massive, sweeping->arrays->massive);
    const int64_t due = step_active(batch, sweeping->arrays);
    batch->tally.body_steps += (unsigned long long)due;
    batch->tally.steps +=
        due && trail->ticks[entry] != clock->next_tick && nbody_see_tick(trail->seen, clock->next_tick);
    if (choose_steps(batch))
      sort_active(batch);
    clock->tick = due ? clock->next_tick : first_due_tick(batch) - 1;
  }
}

static void evaluate_batch(struct batch *batch, const struct sweeping *sweeping) {
  nbody_aim_clock(&batch->clock);
  predict_masses(batch, sweeping->trail->masses, sweeping->arrays->massive);
  step_active(batch, sweeping->arrays);
  memcpy(batch->rows[ACCELERATION], batch->sums, sizeof batch->sums);
  batch->tally.body_steps = (unsigned long long)batch->count;
}

static void sweep_batch(const void *context, int64_t item) {
  const struct sweeping *sweeping = context;
  const struct nbody_arrays *arrays = sweeping->arrays;
  const struct fw_slab particles = {arrays->massive, arrays->count - arrays->massive};
  struct batch batch;
  batch.clock = *sweeping->clock;
  batch.tally = (struct nbody_sweep_tally){0};
  load_batch(&batch, sweeping, fw_slab_overlap((struct fw_slab){item * BATCH, BATCH}, particles));
  if (batch.count > 0)
    (batch.clock.only_evaluates ? evaluate_batch : step_batch)(&batch, sweeping);
  copy_batch(&batch, arrays, true);
  struct nbody_sweep_tally *tally = sweeping->tally;
#pragma omp critical
  {
    tally->steps += batch.tally.steps;
    tally->body_steps += batch.tally.body_steps;
    tally->stuck = batch.tally.stuck > tally->stuck ? batch.tally.stuck : tally->stuck;
    tally->halted = batch.tally.halted > tally->halted ? batch.tally.halted : tally->halted;
    for (int rung = 0; rung < NBODY_RUNGS; rung++)
      tally->on_rung[rung] += batch.tally.on_rung[rung] + batch.on_rung[rung];
  }
}

static fw_status follow_trail(struct fw_stream *stream, const struct nbody_arrays *arrays,
                              const struct nbody_clock *clock, const struct nbody_trail *trail,
                              struct nbody_sweep_tally *tally) {
  nbody_for_each(fw_divide_up(arrays->count, BATCH), omp_get_max_threads(), false, sweep_batch,
                 &(struct sweeping){arrays, clock, trail, tally});
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_sweep_kernels) = {follow_trail};
