// Random models on random grids, through every kernel table that runs here.
#include "tests/unit/unit.h"

#include "tests/unit/lens/plain.h"
#include "tests/unit/lens/random_models.h"

struct maps {
  struct lens_map *map;
  int64_t pixels;
  double *layers[LAYERS];
};

// In one band, as the driver would.
static struct maps compute(struct fw_arena *arena, const struct fw_device *on, const struct lens_model *model,
                           struct lens_map_request request, enum lens_method method,
                           enum lens_precision precision) {
  FW_LOCAL_ARENA(buffers);
  struct fw_device device = *on;
  device.arena = &buffers;
  struct fw_sheet sheet;
  request.method = method;
  request.precision = precision;
  struct maps maps = {lens_map_plan(arena, model, &device, &request, &sheet),
                      request.size[0] * request.size[1]};
  sheet.band_rows = fw_round_up(sheet.rows, sheet.row_multiple);
  maps.map->sheet = &sheet;
  maps.map->screen.tolerance =
      request.tolerance; // the screen is on trial, whatever the deflection's bound says
  assert_ok(lens_map_create(maps.map));
  struct fw_band band = {.rows = sheet.rows};
  const size_t bytes = (size_t)maps.pixels * sizeof(double);
  assert_ok(fw_stream_create(&device, &band.stream));
  assert_ok(fw_stream_create(&device, &band.side_stream));
  assert_ok(fw_device_allocate(&device, &band.scratch, sheet.scratch_bytes(sheet.context, sheet.band_rows)));
  for (int layer = 0; layer < LAYERS; layer++) {
    maps.layers[layer] =
        memset(fw_allocate(arena, 1, bytes), 0xff, bytes); // NaN, to show a pixel that is left out
    assert_ok(fw_device_upload(&device, &band.layers[layer], maps.layers[layer], bytes));
  }
  assert_ok(sheet.compute(sheet.context, &band));
  for (int layer = 0; layer < LAYERS; layer++)
    assert_ok(fw_stream_copy(band.stream, maps.layers[layer], band.layers[layer], bytes));
  assert_ok(fw_stream_wait(band.stream));
  return maps;
}

static double hessian_size(const struct maps *maps, int64_t pixel) {
  return fmax(1, fabs(maps->layers[LENS_KAPPA][pixel]) +
                     hypot(maps->layers[LENS_GAMMA1][pixel], maps->layers[LENS_GAMMA2][pixel]));
}

TEST(direct_sum_equals_the_plain_formulas) {
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  for (int trial = 0; trial < 60; trial++) {
    struct lens_map_request request;
    const struct lens_model model = random_model(arena, trial % 6 ? 1 : 40, &request);
    request.size[0] = 2 + request.size[0] % 40;
    request.size[1] = 2 + request.size[1] % 12;
    for (int i = 0; i < device_count; i++) {
      const struct maps maps = compute(arena, &devices[i], &model, request, LENS_DIRECT, LENS_DOUBLE);
      for (int64_t pixel = 0; pixel < maps.pixels; pixel++) {
        long double plain[LENS_FIELDS] = {0};
        for (int64_t halo = 0; halo < model.halo_count; halo++)
          plain_add_halo(&model.halos[halo], &model.setting.cosmology,
                         maps.map->axes[0][pixel % request.size[0]],
                         maps.map->axes[1][pixel / request.size[0]], plain);
        for (int field = 0; field < LENS_FIELDS; field++)
          assert_near(maps.layers[field][pixel], plain[field],
                      field == LENS_PSI ? 1e-9 : 2e-11 * hessian_size(&maps, pixel));
      }
    }
  }
}

TEST(tree_equals_the_direct_sum) {
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  for (int trial = 0; trial < 40; trial++) {
    FW_LOCAL_ARENA(memory);
    struct lens_map_request request;
    const struct lens_model model = random_model(&memory, trial % 8 ? 1 : 37, &request);
    const struct fw_device *device = &devices[trial % device_count];
    if (trial % 8 == 1)
      request.size[trial / 8 % 2] += 500; // so that there are five levels
    const struct maps direct = compute(&memory, device, &model, request, LENS_DIRECT, LENS_DOUBLE);
    const struct maps tree = compute(&memory, device, &model, request, LENS_TREE, LENS_DOUBLE);
    for (int64_t pixel = 0; pixel < direct.pixels; pixel++)
      for (int field = 0; field < LENS_FIELDS; field++)
        assert_near(tree.layers[field][pixel], direct.layers[field][pixel],
                    field == LENS_PSI ? 1e-6
                                      : 1e-7 * (field <= LENS_ALPHA_Y ? 1 : hessian_size(&direct, pixel)));
  }
}

// A tight tolerance puts many pixels near the screen's edge. The bounds are meant to hold twice over.
TEST(mixed_precision_keeps_within_half_its_bounds) {
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  for (int trial = 0; trial < 96; trial++) {
    FW_LOCAL_ARENA(memory);
    struct lens_map_request request;
    const struct lens_model model = random_model(&memory,
                                                 trial % 47 == 0 ? 400
                                                 : trial % 7     ? 1
                                                                 : 20,
                                                 &request);
    request.tolerance = log_uniform(1e-5, 1e-3);
    const struct fw_device *device = &devices[trial % device_count];
    const struct maps exact = compute(&memory, device, &model, request, LENS_DIRECT, LENS_DOUBLE);
    for (enum lens_method method = LENS_TREE; method <= LENS_DIRECT; method++) {
      const struct maps mixed = compute(&memory, device, &model, request, method, LENS_MIXED);
      const double alpha_bound =
          lens_deflection_rounding(mixed.map->terms, &mixed.map->grid, method == LENS_TREE);
      for (int64_t pixel = 0; pixel < exact.pixels; pixel++) {
        assert_near(mixed.layers[LENS_MU][pixel] / exact.layers[LENS_MU][pixel], 1, request.tolerance / 2);
        for (int field = LENS_ALPHA_X; field <= LENS_ALPHA_Y; field++)
          assert_near(mixed.layers[field][pixel], exact.layers[field][pixel], alpha_bound / 2);
      }
    }
  }
}
