#include "tests/unit/unit.h"

#include "lens/chain.h"
#include "lens/contours.h"
#include "lens/probe.h"
#include "tests/unit/lens/random_models.h"

#include <stdlib.h>

// The image search is complete only if these bounds hold. They are meant to hold with room to spare.
TEST(deflection_stays_within_its_bounds) {
  enum { DISCS = 300 };
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  for (int trial = 0; trial < 120; trial++) {
    FW_LOCAL_ARENA(memory);
    struct fw_device device = devices[trial % device_count];
    device.arena = &memory;
    struct lens_map_request request;
    const struct lens_model model = random_model(&memory, 1, &request);
    struct lens_probe probe;
    struct lens_site sites[2 * DISCS];
    assert_ok(lens_probe_create(&probe, &device, &model));
    for (int i = 0; i < DISCS; i++) {
      const double distance = log_uniform(model.halos->profile == LENS_PROFILE_NFW ? 1e-7 : 1e-3, 1e3),
                   radius = distance * log_uniform(1e-2, 3);
      const double turn = random_between(0, 2 * M_PI), other_turn = random_between(0, 2 * M_PI);
      sites[i] = (struct lens_site){model.halos->x + distance * cos(turn),
                                    model.halos->y + distance * sin(turn), -HUGE_VAL, radius};
      sites[DISCS + i] = (struct lens_site){sites[i].x + radius * cos(other_turn),
                                            sites[i].y + radius * sin(other_turn), -HUGE_VAL};
    }
    assert_ok(lens_probe_sites(&probe, sites, 2 * DISCS, LENS_FIELDS_AND_BOUNDS));
    for (const struct lens_site *at = sites, *rim = sites + DISCS; at < sites + DISCS; at++, rim++) {
      const double dx = rim->x - at->x, dy = rim->y - at->y;
      const double stray =
          hypot(rim->alpha_x - at->alpha_x - (at->kappa + at->gamma1) * dx - at->gamma2 * dy,
                rim->alpha_y - at->alpha_y - at->gamma2 * dx - (at->kappa - at->gamma1) * dy);
      const double change =
          fabs(rim->kappa - at->kappa) + hypot(rim->gamma1 - at->gamma1, rim->gamma2 - at->gamma2);
      assert_near(stray, 0, 0.8 * at->slack + 1e-11);
      assert_near(change, 0, 0.8 * at->curvature * at->radius + 1e-11);
    }
  }
}

static int by_value(const void *first, const void *second) {
  return (*(const double *)first > *(const double *)second) -
         (*(const double *)first < *(const double *)second);
}

// Even, heavy-tailed, full of ties, and constant.
static double random_value(int kind) {
  const double u = random_between(-1, 1);
  return kind == 0 ? u : kind == 1 ? 1 / fabs(u) : kind == 2 ? floor(3 * u) : 7;
}

static void check_summary(double *values, int64_t samples, const double found[LENS_STATISTICS]) {
  double mean = 0, squares = 0;
  qsort(values, (size_t)samples, sizeof *values, by_value);
  for (int64_t i = 0; i < samples; i++)
    mean += values[i] / (double)samples;
  for (int64_t i = 0; i < samples; i++)
    squares += (values[i] - mean) * (values[i] - mean);
  assert_near(found[LENS_MEAN], mean, 1e-12 * (1 + fabs(mean)));
  assert_near(found[LENS_STD], sqrt(squares / (double)samples), 1e-12 * (1 + sqrt(squares)));
  for (int i = 0; i < 3; i++) {
    const double at = (double)(samples - 1) * (0.16 + 0.34 * i), low = values[(int64_t)at],
                 high = values[fw_min((int64_t)at + 1, samples - 1)];
    assert_near(found[LENS_P16 + i], low + (at - floor(at)) * (high - low), 1e-12 * (1 + fabs(high)));
  }
}

TEST(summary_equals_sorting) {
  enum { PLACES = 21 };
  static const int64_t sample_counts[] = {1, 2, 3, 7, 26, 64, 65, 101, 1000};
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  for (int trial = 0; trial < device_count * FW_COUNT_OF(sample_counts); trial++) {
    const struct fw_device *device = &devices[trial % device_count];
    const int64_t samples = sample_counts[trial / device_count], size = samples * PLACES + LENS_POINT_BLOCK;
    double *values = FW_NEW(arena, double, size), *own = FW_NEW(arena, double, samples),
           found[LENS_STATISTICS][PLACES];
    for (int64_t i = 0; i < samples * PLACES; i++)
      values[i] = random_value((int)(i % PLACES % 4));
    values[samples / 2 * PLACES] = NAN;
    struct lens_sample_window window = {NULL, samples, PLACES, 3, PLACES / 3, .row_step = PLACES / 3};
    struct fw_stream *stream = NULL;
    assert_ok(fw_stream_create(device, &stream));
    assert_ok(fw_device_upload(device, &window.values, values, (size_t)size * sizeof *values));
    assert_ok(fw_device_allocate(device, &window.to[0], sizeof found));
    for (int i = 1; i < LENS_STATISTICS; i++)
      window.to[i] = window.to[0] + i * PLACES;
    assert_ok(
        FW_PICK_KERNELS(lens_analysis_kernels, device->instructions, FW_DOUBLE)->summarise(stream, &window));
    assert_ok(fw_stream_copy(stream, found, window.to[0], sizeof found));
    assert_ok(fw_stream_wait(stream));
    for (int i = 0; i < LENS_STATISTICS; i++)
      assert_true(isnan(found[i][0]));
    for (int place = 1; place < PLACES; place++) {
      for (int64_t sample = 0; sample < samples; sample++)
        own[sample] = values[sample * PLACES + place];
      check_summary(
          own, samples,
          (double[]){found[0][place], found[1][place], found[2][place], found[3][place], found[4][place]});
    }
  }
}

TEST(contours_cross_every_edge_between_signs_once) {
  enum { SIDE = 12 };
  for (int trial = 0; trial < 500; trial++) {
    const int64_t columns = 2 + random_below(SIDE - 1), rows = 2 + random_below(SIDE - 1);
    const double density = random_between(0, 1);
    bool is_negative[SIDE][SIDE] = {0};
    int64_t keys[SIDE * SIDE], changes = 0, edges = 0;
    for (int64_t j = 0; j < rows; j++)
      for (int64_t i = 0; i < columns; i++) {
        is_negative[j][i] = random_between(0, 1) < density;
        if (is_negative[j][i] != (i > 0 && is_negative[j][i - 1]))
          keys[changes++] = j * columns + i;
        edges += (i > 0 && is_negative[j][i] != is_negative[j][i - 1]) +
                 (j > 0 && is_negative[j][i] != is_negative[j - 1][i]);
      }
    struct lens_crossing *crossings = NULL;
    int64_t count = 0;
    int seen[2 * SIDE][2 * SIDE] = {0};
    lens_trace_contours(arena, columns, rows, (struct lens_keys){keys, changes}, &crossings, &count);
    for (const struct lens_crossing *at = crossings; count && at < crossings + count; at++) {
      const int64_t x = at->negative[0] + at->positive[0],
                    y = at->negative[1] + at->positive[1]; // twice its middle
      assert_true(is_negative[at->negative[1]][at->negative[0]] &&
                  !is_negative[at->positive[1]][at->positive[0]]);
      const bool is_last = at + 1 == crossings + count || at[1].line != at->line;
      const bool is_on_border = x == 0 || y == 0 || x == 2 * (columns - 1) || y == 2 * (rows - 1);
      edges -= !seen[y][x];
      assert_true(is_last ? seen[y][x] || is_on_border : !seen[y][x]);
      seen[y][x] = 1;
      if (!is_last)
        assert_int_equal(labs(at[1].negative[0] + at[1].positive[0] - x) +
                             labs(at[1].negative[1] + at[1].positive[1] - y),
                         2);
    }
    assert_int_equal(edges, 0);
  }
}

TEST(chosen_rows_follow_all_walkers_and_never_repeat) {
  static const int64_t expected[] = {0, 1, 2, 13, 14, 20};
  for (int sample = 0; sample < 6; sample++)
    assert_int_equal(lens_chain_row(25, 6, sample), expected[sample]);
  assert_int_equal(lens_chain_row(1000, 100, 9), 99);
  assert_int_equal(lens_chain_row(1000, 100, 11), 111);
  for (int64_t rows = 1; rows < 70; rows++)
    for (int64_t samples = 1; samples <= rows; samples++) {
      int taken[70] = {0};
      for (int64_t sample = 0; sample < samples; sample++) {
        assert_in_range(lens_chain_row(rows, samples, sample), 0, rows - 1);
        assert_int_equal(taken[lens_chain_row(rows, samples, sample)]++, 0);
      }
    }
}
