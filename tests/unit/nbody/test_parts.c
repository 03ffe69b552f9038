#include "tests/unit/unit.h"

#include "nbody/exact_sums.h"
#include "nbody/king.h"
#include "nbody/quantiles.h"
#include "nbody/ring.h"
#include "nbody/step_times.h"

TEST(the_ring_has_every_two_tiles_meet_once_on_any_ranks) {
  for (int trial = 0; trial < 300; trial++) {
    enum { TILE = 32, MOST_TILES = 20 };
    struct nbody_arrays arrays = {.count = 1 + random_below(TILE * MOST_TILES)};
    const int ranks = 1 + (int)random_below(7), parts = 1 + (int)random_below(4);
    int met[MOST_TILES][MOST_TILES] = {0};
    for (int rank = 0; rank < ranks; rank++) {
      arrays.own = fw_slab_of(arrays.count, 2 * TILE, rank, ranks);
      const struct nbody_ring ring = nbody_ring_of(&arrays, TILE, parts);
      for (int64_t part = ring.own.first; part < ring.own.first + ring.own.count; part++) {
        const int64_t row = nbody_row_of(&ring, part),
                      partner = row + (part - nbody_row(&ring, row).first) / parts;
        met[fw_min(row, partner % ring.tiles)][fw_max(row, partner % ring.tiles)]++;
        assert_int_equal(fw_slab_owner(arrays.count, 2 * TILE, row * TILE, ranks), rank);
        if (nbody_pairs_with(&ring, partner) == NBODY_INNER_PAIRS)
          assert_int_equal(fw_slab_owner(arrays.count, 2 * TILE, partner * TILE, ranks), rank);
      }
    }
    for (int64_t high = 0; high * TILE < arrays.count; high++)
      for (int64_t low = 0; low <= high; low++)
        assert_int_equal(met[low][high], parts);
  }
}

static double add_in_order(const double *terms, int count, int stride) {
  double sums[NBODY_LEVELS * NBODY_LEVEL_STRIDE] = {0};
  for (int i = 0; i < count; i++) {
    double rest = terms[i * stride % count];
    for (int level = 0; level < NBODY_LEVELS; level++)
      sums[level * NBODY_LEVEL_STRIDE] += nbody_cut_part(&rest, level);
  }
  return nbody_take_sum(sums);
}

TEST(exact_sums_do_not_depend_on_the_order) {
  enum { PAIRS = 5003, COUNT = 2 * PAIRS + 1 }; // a prime
  double *terms = FW_NEW(arena, double, COUNT);
  for (int trial = 0; trial < 20; trial++) {
    for (int i = 0; i < PAIRS; i++) {
      terms[i] = exp2(random_between(-60, 40));
      terms[PAIRS + i] = -terms[i];
    }
    const double total = terms[COUNT - 1] = random_between(1e-6, 1e3);
    assert_near(add_in_order(terms, COUNT, 1), total, 0);
    assert_near(add_in_order(terms, COUNT, 1 + (int)random_below(COUNT - 1)), total, 0);
  }
}

TEST(quantiles_are_the_least_values_that_reach_their_weight) {
  for (int trial = 0; trial < 1000; trial++) {
    struct nbody_weighted items[60];
    const int64_t count = 1 + random_below(60), kinds = 1 + random_below(100);
    double total = 0, found[3];
    for (int64_t i = 0; i < count; i++) {
      items[i] =
          (struct nbody_weighted){(double)(random_below(kinds) - 5), (double)(random_below(3) + (i == 0))};
      total += items[i].weight;
    }
    const double fractions[3] = {random_between(0.01, 0.5), 0.5, 1};
    nbody_find_quantiles(items, count, fractions, 3, found);
    for (int k = 0; k < 3; k++) {
      double below = 0, through = 0;
      for (int64_t i = 0; i < count; i++) {
        below += items[i].value < found[k] ? items[i].weight : 0;
        through += items[i].value <= found[k] ? items[i].weight : 0;
      }
      assert_true(below < fractions[k] * total && through >= fractions[k] * total);
    }
  }
}

TEST(king_models_have_their_known_radii) {
  const double known[][3] = {{3, 4.69941, 1.25894}, {6, 17.99161, 2.64687}, {9, 131.3807, 15.41113}};
  for (int i = 0; i < FW_COUNT_OF(known); i++) {
    const struct nbody_king king = nbody_solve_king(arena, known[i][0]);
    assert_near(king.shells[king.count - 1].radius / known[i][1], 1, 1e-5);
    assert_near(nbody_king_shell_at(&king, 0.5).radius / known[i][2], 1, 1e-5);
  }
}

TEST(step_times_thin_out_evenly) {
  struct nbody_step_times *times = FW_NEW(arena, struct nbody_step_times, 1);
  for (int i = 0; i < 3 * NBODY_MOST_TIMES; i++)
    nbody_note_step_time(times, i);
  assert_near(times->count, 0.75 * NBODY_MOST_TIMES, 0);
  for (int i = 0; i < times->count; i++)
    assert_near(times->seconds[i], 4 * i, 0);
}

TEST(the_queue_starts_with_the_bodies_whose_steps_end_next) {
  enum { COUNT = 40 };
  struct nbody_clock clock = {0};
  int32_t entries[COUNT], queue[COUNT];
  int64_t step_ends[COUNT] = {0};
  for (int32_t body = 0; body < COUNT; body++)
    queue[body] = body;
  for (int32_t active = COUNT; clock.tick < NBODY_TICKS;
       clock.tick = clock.next_tick, active = clock.active) {
    const int highest = nbody_rung_of(clock.tick | NBODY_TICKS);
    for (int32_t slot = 0; slot < active; slot++) {
      assert_int_equal(step_ends[queue[slot]], clock.tick);
      const int rung = (int)fw_min(highest, NBODY_RUNGS - 1 - random_below(12));
      step_ends[queue[slot]] += INT64_C(1) << rung;
      entries[slot] = queue[slot] * NBODY_RUNGS + rung;
    }
    nbody_sort_queue(&clock, highest, entries, active, queue);
    nbody_aim_clock(&clock);
    for (int32_t slot = clock.active; slot < COUNT; slot++)
      assert_true(step_ends[queue[slot]] > clock.next_tick);
  }
}
