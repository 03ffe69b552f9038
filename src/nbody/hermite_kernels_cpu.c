#include "nbody/cpu_loops.h"
#include "nbody/cpu_replicas.h"
#include "nbody/hermite_updates.h"

#include <pthread.h>

// A tile of sources stays in the first cache while a team of targets meets it.
enum {
  LARGEST_TEAM = 32,
  PADDED_MOTION = 8,
  CORRECTED_AT_ONCE = FW_VECTOR_BYTES / sizeof(double),
  SLOTS_A_LOCK = 4,
  LOCKS = 256
};

// Few bodies are active at a time, so threads share out the rank's sources: each predicts a part of them, and
// then finds it in its cache.
struct sharing {
  const struct nbody_arrays *arrays;
  struct fw_slab sources, slots;
  int64_t parts, team;
  bool has_guests;
};

// Among threads, for this much work on each source.
static struct sharing share_out(const struct nbody_arrays *arrays, int64_t pairs_each, int *threads) {
  const struct fw_slab sources = nbody_own_sources(arrays);
  *threads = nbody_threads_for(pairs_each * fw_max(sources.count, NBODY_GROUP));
  return (struct sharing){
      arrays, sources,
      .parts = *threads == 1 ? 1 : fw_min(*threads, fw_divide_up(sources.count, arrays->tile))};
}

// Counted from the first source, as `arrays->sources` is.
static struct fw_slab part_of(const struct sharing *sharing, int64_t part) {
  return sharing->parts == 1
             ? (struct fw_slab){0, sharing->sources.count}
             : fw_slab_of(sharing->sources.count, sharing->arrays->tile, part, sharing->parts);
}

static void predict_part(const void *context, int64_t item) {
  const struct sharing *sharing = context;
  const struct nbody_arrays arrays = *sharing->arrays;
  const struct nbody_moment moment = nbody_next_moment(arrays.clock);
  const struct fw_slab part = part_of(sharing, item);
  const int64_t end = fw_round_up(part.first + part.count, FW_LANES);
  for (int64_t first = part.first; first < end; first += NBODY_GROUP) {
    const int count = (int)fw_min(NBODY_GROUP, end - first);
    real *rows = (real *)arrays.sources + first * NBODY_HERMITE_ROWS;
#pragma GCC ivdep
    for (int lane = 0; lane < count; lane++) {
      const struct nbody_source source = nbody_load_source(&arrays, sharing->sources.first + first, lane);
      nbody_predict(&source, moment, rows + lane);
    }
  }
}

FW_INLINE void predict_active(const struct nbody_arrays *arrays, int64_t slot, real target[NBODY_MOTION]) {
  const int32_t body = arrays->queue[slot];
  const double elapsed = nbody_elapsed(nbody_next_moment(arrays->clock), arrays->last_tick[body]);
  for (int axis = 0; axis < 3; axis++) {
    const struct nbody_path path = nbody_load_path(arrays, nbody_at(body, axis, 3));
    target[axis] = nbody_predict_position(path, elapsed);
    target[3 + axis] = (real)nbody_predict_velocity(path, elapsed);
  }
}

static fw_status predict(struct fw_stream *stream, const struct nbody_arrays *arrays, struct fw_slab listed) {
  if (!nbody_is_running(arrays->clock))
    return FW_OK;
  int threads = 1;
  const struct sharing sharing = share_out(arrays, 8, &threads);
  nbody_for_each(sharing.parts, threads, true, predict_part, &sharing);
  for (int64_t slot = 0; slot < listed.count; slot++)
    predict_active(arrays, slot, (real *)arrays->targets + (listed.first + slot) * NBODY_MOTION);
  return FW_OK;
}

FW_INLINE void add_sources(struct nbody_force force, struct nbody_motion target, const real *sources,
                           int64_t first, struct nbody_motion *sum) {
  const real *source = sources + nbody_at(first, 0, NBODY_HERMITE_ROWS);
  nbody_pull_with_jerk(force, target, nbody_load_point(source),
                       nbody_load(source + NBODY_VELOCITY_ROW * NBODY_GROUP), sum);
}

FW_INLINE void sum_tile(const struct nbody_arrays *arrays, enum nbody_form form,
                        const real given[NBODY_MOTION], int64_t first, int64_t end,
                        double levels[NBODY_LEVELS][PADDED_MOTION]) {
  const struct nbody_force force = nbody_force_of(arrays->law, form);
  const struct nbody_motion target = {nbody_vector_of(given[0], given[1], given[2]),
                                      nbody_vector_of(given[3], given[4], given[5])};
  struct nbody_motion sum = {nbody_vector_of(0, 0, 0), nbody_vector_of(0, 0, 0)};
  enum { OVERLAPPED = 4 }; // vectors, to hide negexp's long chain
  for (; form == NBODY_NEGEXP && first + OVERLAPPED * FW_LANES <= end; first += OVERLAPPED * FW_LANES) {
    FW_UNROLL
    for (int k = 0; k < OVERLAPPED; k++)
      add_sources(force, target, arrays->sources, first + k * FW_LANES, &sum);
  }
  for (; first < end; first += FW_LANES)
    add_sources(force, target, arrays->sources, first, &sum);
  const real totals[PADDED_MOTION] = {nbody_add_lanes(sum.value.x), nbody_add_lanes(sum.value.y),
                                      nbody_add_lanes(sum.value.z), nbody_add_lanes(sum.rate.x),
                                      nbody_add_lanes(sum.rate.y),  nbody_add_lanes(sum.rate.z)};
  for (int i = 0; i < PADDED_MOTION; i++) {
    double rest = totals[i];
    FW_UNROLL
    for (int level = 0; level < NBODY_LEVELS; level++)
      levels[level][i] += nbody_cut_part(&rest, level);
  }
}

static void add_to_slots(const struct sharing *sharing, struct fw_slab slots,
                         double (*levels)[NBODY_LEVELS][PADDED_MOTION]) {
  static struct {
    _Alignas(64) pthread_mutex_t mutex;
  } locks[LOCKS] = {[0 ... LOCKS - 1] = {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP}};
  pthread_mutex_t *lock = &locks[slots.first / SLOTS_A_LOCK % LOCKS].mutex;
  if (sharing->parts > 1)
    pthread_mutex_lock(lock);
  for (int64_t i = 0; i < slots.count; i++)
    for (int level = 0; level < NBODY_LEVELS; level++)
      for (int k = 0; k < NBODY_MOTION; k++)
        nbody_motion_sums(sharing->arrays->sums, slots.first + i)[level * NBODY_MOTION + k] +=
            levels[i][level][k];
  if (sharing->parts > 1)
    pthread_mutex_unlock(lock);
}

static void sum_team(const void *context, int64_t item) {
  const struct sharing *sharing = context;
  const struct nbody_arrays *arrays = sharing->arrays;
  const struct fw_slab part = part_of(sharing, item % sharing->parts);
  const int64_t passed = item / sharing->parts * sharing->team, first_slot = sharing->slots.first + passed;
  const int64_t team = fw_min(sharing->team, sharing->slots.count - passed);
  real targets[LARGEST_TEAM][NBODY_MOTION];
  if (sharing->has_guests)
    memcpy(targets, (const real *)arrays->targets + first_slot * NBODY_MOTION,
           (size_t)team * sizeof *targets);
  for (int64_t i = 0; i < team && !sharing->has_guests; i++)
    predict_active(arrays, passed + i, targets[i]);
  double levels[LARGEST_TEAM][NBODY_LEVELS][PADDED_MOTION];
  memset(levels, 0, (size_t)team * sizeof *levels);
  for (int64_t first = part.first; first < part.first + part.count; first += arrays->tile) {
    const int64_t end = fw_min(first + arrays->tile, part.first + part.count);
    for (int64_t i = 0; i < team; i++)
      NBODY_BY_LAW(arrays->law, sum_tile(arrays, FORM, targets[i], first, end, levels[i]));
  }
  // Threads finish together, so each starts with other slots.
  const int64_t batches = fw_divide_up(team, SLOTS_A_LOCK);
  for (int64_t turn = 0; turn < batches; turn++) {
    const int64_t first = (sharing->parts > 1 ? (item + turn) % batches : turn) * SLOTS_A_LOCK;
    add_to_slots(sharing, (struct fw_slab){first_slot + first, fw_min(SLOTS_A_LOCK, team - first)},
                 levels + first);
  }
}

static void sum_slots(const struct nbody_arrays *arrays, struct fw_slab slots, bool has_guests) {
  int threads = 1;
  struct sharing sharing = share_out(arrays, slots.count, &threads);
  if (slots.count == 0 || sharing.sources.count == 0)
    return;
  sharing.team = fw_min(fw_divide_up(slots.count, threads / sharing.parts), LARGEST_TEAM);
  sharing.slots = slots;
  sharing.has_guests = has_guests;
  nbody_for_each(fw_divide_up(slots.count, sharing.team) * sharing.parts, threads, true, sum_team, &sharing);
}

static fw_status sum_active(struct fw_stream *stream, const struct nbody_arrays *arrays, int64_t first_slot) {
  if (nbody_is_running(arrays->clock))
    sum_slots(arrays, (struct fw_slab){first_slot, arrays->clock->active}, false);
  return FW_OK;
}

static fw_status sum_guests(struct fw_stream *stream, const struct nbody_arrays *arrays,
                            struct fw_slab slots) {
  sum_slots(arrays, slots, true);
  return FW_OK;
}

// Always a whole vector of bodies, so that none is rounded otherwise for standing last.
FW_INLINE void correct_vector(const struct nbody_arrays *arrays, const struct nbody_clock *clock,
                              int32_t first, int32_t count) {
  int64_t bodies[CORRECTED_AT_ONCE];
  double sums[NBODY_MOTION][CORRECTED_AT_ONCE];
  for (int32_t i = 0; i < CORRECTED_AT_ONCE; i++) {
    const int32_t slot = first + (i < count ? i : 0);
    double own[NBODY_MOTION];
    nbody_read_motion(arrays->sums, slot, NBODY_MOTION_GAIN, own);
    bodies[i] = arrays->queue[slot];
    for (int k = 0; k < NBODY_MOTION; k++)
      sums[k][i] = own[k];
  }
  struct nbody_correction now[CORRECTED_AT_ONCE];
#pragma GCC unroll 1
  for (int i = 0; i < CORRECTED_AT_ONCE; i++) {
    const struct nbody_mover mover = nbody_load_mover(arrays, bodies[i]);
    const double own[NBODY_MOTION] = {sums[0][i], sums[1][i], sums[2][i], sums[3][i], sums[4][i], sums[5][i]};
    now[i] = nbody_correct(clock, &mover, own);
  }
  for (int32_t i = 0; i < count; i++) {
    const double own[NBODY_MOTION] = {sums[0][i], sums[1][i], sums[2][i], sums[3][i], sums[4][i], sums[5][i]};
    nbody_clear_motion(arrays->sums, first + i);
    const int64_t step = nbody_end_step(arrays, clock, bodies[i], arrays->step[bodies[i]], own, &now[i]);
    arrays->entries[first + i] = nbody_entry_of(bodies[i], step);
    if (step == 0) {
#pragma omp critical
      arrays->clock->stuck = (int32_t)fw_max(arrays->clock->stuck, bodies[i] + 1);
    }
  }
}

// Neighbours in the queue tend to share cache lines, so each thread takes one stretch of it.
static void correct_part(const void *context, int64_t item) {
  const struct sharing *sharing = context;
  const struct nbody_arrays arrays = *sharing->arrays;
  const int64_t active = arrays.clock->active;
  const struct fw_slab part =
      sharing->parts == 1 ? (struct fw_slab){0, active} : fw_slab_of(active, FW_LANES, item, sharing->parts);
  for (int64_t done = 0; done < part.count; done += CORRECTED_AT_ONCE)
    correct_vector(&arrays, arrays.clock, (int32_t)(part.first + done),
                   (int32_t)fw_min(CORRECTED_AT_ONCE, part.count - done));
}

static void end_block_step(const struct nbody_arrays *arrays, int threads) {
  struct nbody_clock *clock = arrays->clock;
  nbody_for_each(threads, threads, true, correct_part, &(struct sharing){arrays, .parts = threads});
  clock->steps_left--;
  clock->body_steps += clock->active;
  if (clock->only_evaluates)
    return;
  clock->tick = clock->next_tick;
  nbody_sort_queue(clock, nbody_rung_of(clock->tick), arrays->entries, clock->active, arrays->queue);
  nbody_aim_clock(clock);
}

static fw_status correct(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  if (nbody_is_running(arrays->clock))
    end_block_step(arrays, nbody_threads_for(200 * (int64_t)arrays->clock->active));
  return FW_OK;
}

static void sum_alone(const struct nbody_arrays *replica, struct fw_slab slots) {
  struct nbody_arrays from_slots = *replica;
  from_slots.queue += slots.first;
  const struct sharing sharing = {&from_slots, nbody_own_sources(replica), slots, 1, LARGEST_TEAM};
  if (slots.count > 0)
    predict_part(&sharing, 0);
  for (int64_t team = 0; team * LARGEST_TEAM < slots.count; team++)
    sum_team(&sharing, team);
}

// Each predicts and corrects all bodies, which must cost less than its share of the sums, and needs a core.
static int count_replicas(const struct nbody_arrays *arrays) {
  enum { FEWEST_SOURCES_EACH = 64 };
  const int64_t threads = fw_min(omp_get_max_threads(), omp_get_num_procs());
  return (int)fw_min(fw_min(threads, arrays->massive / FEWEST_SOURCES_EACH), FW_MOST_AT_MEETING);
}

static bool runs_steps(const struct nbody_arrays *arrays) {
  enum { MOST_IN_SECOND_CACHE = 4096 };
  return arrays->count <= MOST_IN_SECOND_CACHE && !nbody_is_mostly_massless(arrays) &&
         count_replicas(arrays) > 1;
}

static fw_status run_steps(struct fw_stream *stream, const struct nbody_arrays *arrays) {
  FW_LOCAL_ARENA(arena);
  struct nbody_mail mail = {0};
  for (int i = 0; i < 2; i++)
    mail.letters[i] = nbody_take_lines(&arena, (size_t)arrays->count * sizeof *mail.letters[i]);
#pragma omp parallel num_threads(count_replicas(arrays))
  {
    FW_LOCAL_ARENA(own_arena);
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    // The first thread has the system itself, and changes it only after all have posted once.
    const struct nbody_arrays replica = thread == 0 ? *arrays : nbody_replicate(&own_arena, arrays);
    for (int64_t turn = 1; nbody_is_running(replica.clock); turn++) {
      sum_alone(&replica, fw_slab_of(replica.clock->active, 1, thread, threads));
      nbody_pass_sums(&mail, &replica, turn, thread, threads);
      end_block_step(&replica, 1);
    }
  }
  return FW_OK;
}

FW_DEFINE_KERNELS(nbody_hermite_kernels) = {predict, sum_active, sum_guests, correct, runs_steps, run_steps};
