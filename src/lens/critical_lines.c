#include "lens/critical_lines.h"

#include "core/ranks.h"
#include "core/slab.h"
#include "lens/contours.h"

#include <math.h>

enum {
  CPU_BAND_PIXELS = 1 << 21,
  GPU_BAND_PIXELS = 1 << 25,
  MOST_CHANGES = 10000000,
  MOST_POLISHING_STEPS = 60
};

static size_t signs_bytes(const struct fw_sheet *sheet, int64_t rows) {
  return (size_t)(rows * lens_sign_words(sheet->columns)) * sizeof(uint32_t);
}

size_t lens_line_finder_plan(struct fw_arena *arena, const struct lens_model *model,
                             const struct fw_device *device, struct lens_map_request request,
                             struct lens_line_finder *finder) {
  request.precision = LENS_DOUBLE;
  request.layer_count = 1;
  request.quantities[0] = LENS_MU;
  struct fw_sheet *sheet = &finder->sheet;
  finder->map = lens_map_plan(arena, model, device, &request, sheet);
  finder->map->sheet = sheet;
  const int64_t pixels = device->is_gpu ? GPU_BAND_PIXELS : CPU_BAND_PIXELS;
  sheet->band_rows =
      fw_round_up(fw_min(fw_divide_up(pixels, sheet->columns), sheet->rows), sheet->row_multiple);
  return (size_t)(sheet->band_rows * sheet->columns) * sizeof(double) + signs_bytes(sheet, sheet->band_rows) +
         sheet->scratch_bytes(sheet->context, sheet->band_rows);
}

fw_status lens_line_finder_create(struct lens_line_finder *finder) {
  const struct fw_device *device = finder->map->device;
  const struct fw_sheet *sheet = &finder->sheet;
  const size_t bytes = (size_t)(sheet->band_rows * sheet->columns) * sizeof(double);
  FW_TRY(lens_map_create(finder->map));
  FW_TRY(fw_stream_create(device, &finder->band.stream));
  FW_TRY(fw_device_allocate(device, &finder->band.scratch,
                            sheet->scratch_bytes(sheet->context, sheet->band_rows)));
  FW_TRY(fw_device_allocate(device, &finder->band.layers[0], bytes));
  FW_TRY(fw_device_allocate(device, &finder->signs, signs_bytes(sheet, sheet->band_rows)));
  return fw_staging_allocate(device, &finder->signs_on_host, signs_bytes(sheet, sheet->band_rows));
}

static fw_status fetch_signs(const struct lens_line_finder *finder, const struct fw_band *band) {
  const struct fw_sheet *sheet = &finder->sheet;
  FW_TRY(sheet->compute(sheet->context, band));
  FW_TRY(FW_PICK_KERNELS(lens_analysis_kernels, finder->map->device->instructions, FW_DOUBLE)
             ->pack_signs(band->stream,
                          &(struct lens_signs){band->layers[0], band->rows, sheet->columns, finder->signs}));
  FW_TRY(fw_stream_copy(band->stream, finder->signs_on_host, finder->signs, signs_bytes(sheet, band->rows)));
  return fw_stream_wait(band->stream);
}

static void add_changes(struct fw_arena *arena, const uint32_t *signs, int64_t row, int64_t columns,
                        int64_t **keys, int64_t *count) {
  uint32_t before = 0;
  for (int64_t word = 0; word < lens_sign_words(columns); before = signs[word++] >> 31)
    for (uint32_t changes = signs[word] ^ (signs[word] << 1 | before); changes; changes &= changes - 1) {
      const int64_t column = 32 * word + __builtin_ctz(changes);
      if (column < columns)
        *FW_APPEND(arena, *keys, *count) = row * columns + column;
    }
}

// Only the places where mu changes sign are kept, so memory grows with the lines and not with the map.
static fw_status find_sign_changes(struct fw_arena *arena, struct lens_line_finder *finder,
                                   struct lens_keys *changes) {
  const struct fw_sheet *sheet = &finder->sheet;
  const struct fw_slab mine = fw_slab_of(sheet->rows, sheet->row_multiple, fw_rank(), fw_ranks());
  struct fw_band band = finder->band;
  int64_t *keys = NULL, count = 0;
  for (band.first_row = mine.first; band.first_row < mine.first + mine.count && count <= MOST_CHANGES;
       band.first_row += band.rows) {
    band.rows = fw_min(sheet->band_rows, mine.first + mine.count - band.first_row);
    FW_TRY(fetch_signs(finder, &band));
    band.scratch_is_kept = true;
    for (int64_t row = 0; row < band.rows; row++)
      add_changes(arena, finder->signs_on_host + row * lens_sign_words(sheet->columns), band.first_row + row,
                  sheet->columns, &keys, &count);
  }
  FW_TRY(fw_gather_lists(arena, keys, count, sizeof *keys, &changes->keys, &changes->count));
  if (changes->count > MOST_CHANGES)
    return fw_fail("the critical lines cross the grid's rows more than %d times; use a coarser grid",
                   MOST_CHANGES);
  return FW_OK;
}

// The root of 1/mu on one edge, between the shares `low`, where it is negative, and `high`.
struct root {
  double share[2], value[2];
  double trial;
  int last_moved;
};

// Regula falsi in its Illinois form; it halves wherever an end has no finite value.
static bool narrow(struct root *root, double value) {
  const int side = value > 0;
  root->value[!side] /= side == root->last_moved ? 2 : 1;
  root->share[side] = root->trial;
  root->value[side] = value;
  root->last_moved = side;
  const double secant =
      (root->share[0] * root->value[1] - root->share[1] * root->value[0]) / (root->value[1] - root->value[0]);
  const double next =
      secant >= root->share[0] && secant <= root->share[1] ? secant : (root->share[0] + root->share[1]) / 2;
  const bool is_done =
      fabs(next - root->trial) < 1e-10 && (fabs(value) < 1e-6 || root->share[1] - root->share[0] < 1e-9);
  root->trial = next;
  return is_done;
}

// Leaves each site at its crossing, with the field there.
static fw_status polish(const struct lens_map *map, double nearness, const struct lens_crossing *crossings,
                        int64_t count, struct lens_probe *probe, struct lens_site *sites) {
  FW_LOCAL_ARENA(arena);
  struct root *roots = FW_NEW(&arena, struct root, count);
  struct lens_site *trials = FW_NEW(&arena, struct lens_site, count);
  int64_t *active = FW_NEW(&arena, int64_t, count);
  for (int64_t i = 0; i < count; i++) {
    roots[i] = (struct root){{0, 1}, {NAN, NAN}, 0.5, -1};
    active[i] = i;
  }
  for (int64_t step = 0, left = count; step < MOST_POLISHING_STEPS && left > 0; step++) {
#pragma omp parallel for if (left > LENS_FEWEST_SHARED_SITES)
    for (int64_t k = 0; k < left; k++) {
      const struct lens_crossing *edge = &crossings[active[k]];
      const double x = map->axes[0][edge->negative[0]], y = map->axes[1][edge->negative[1]],
                   share = roots[active[k]].trial;
      trials[k] = (struct lens_site){x + share * (map->axes[0][edge->positive[0]] - x),
                                     y + share * (map->axes[1][edge->positive[1]] - y), nearness};
    }
    FW_TRY(lens_probe_sites(probe, trials, left, LENS_HESSIAN_ALONE));
    int64_t kept = 0;
    for (int64_t k = 0; k < left; k++) {
      sites[active[k]] = trials[k];
      if (!narrow(&roots[active[k]], lens_site_determinant(&trials[k])))
        active[kept++] = active[k];
    }
    left = kept;
  }
  return lens_probe_sites(probe, sites, count, LENS_ALL_FIELDS);
}

fw_status lens_find_lines(struct fw_arena *arena, struct lens_line_finder *finder,
                          const struct lens_model *model, struct lens_probe *probe,
                          struct lens_lines *lines) {
  FW_LOCAL_ARENA(scratch);
  const struct lens_map *map = finder->map;
  struct lens_keys changes;
  struct lens_crossing *crossings = NULL;
  int64_t count = 0;
  FW_TRY(find_sign_changes(&scratch, finder, &changes));
  lens_trace_contours(&scratch, map->grid.columns, map->grid.rows, changes, &crossings, &count);
  const struct fw_slab mine = fw_slab_of(count, 1, fw_rank(), fw_ranks());
  struct lens_site *polished = FW_NEW(&scratch, struct lens_site, mine.count), *sites = NULL;
  if (mine.count)
    FW_TRY(polish(map, lens_nearness(&model->setting.cosmology, map->request.z_source),
                  crossings + mine.first, mine.count, probe, polished));
  FW_TRY(fw_gather_lists(&scratch, polished, mine.count, sizeof *sites, &sites, &count));

  *lines = (struct lens_lines){count,
                               count ? crossings[count - 1].line + 1 : 0,
                               FW_NEW(arena, int64_t, count),
                               FW_NEW(arena, double, count),
                               FW_NEW(arena, double, count),
                               FW_NEW(arena, double, count),
                               FW_NEW(arena, double, count),
                               FW_NEW(arena, int32_t, count)};
  for (int64_t i = 0; i < count; i++) {
    lines->line[i] = crossings[i].line;
    lines->x[i] = sites[i].x;
    lines->y[i] = sites[i].y;
    lines->caustic_x[i] = sites[i].x - sites[i].alpha_x;
    lines->caustic_y[i] = sites[i].y - sites[i].alpha_y;
    lines->is_tangential[i] = sites[i].kappa < 1;
  }
  return FW_OK;
}

void lens_describe_lines(const struct lens_lines *lines, struct fw_contents *results) {
  fw_add_array(results, (struct fw_array){"/critical_lines/line",
                                          "1",
                                          "the line's number; a closed one repeats its first vertex",
                                          FW_INT64,
                                          1,
                                          {lines->count},
                                          .data = lines->line});
  fw_add_column(results, "/critical_lines/x", "arcsec", "of the vertex, to the west", lines->x, lines->count);
  fw_add_column(results, "/critical_lines/y", "arcsec", "of the vertex, to the north", lines->y,
                lines->count);
  fw_add_column(results, "/critical_lines/caustic_x", "arcsec", "of its source, to the west",
                lines->caustic_x, lines->count);
  fw_add_column(results, "/critical_lines/caustic_y", "arcsec", "of its source, to the north",
                lines->caustic_y, lines->count);
  fw_add_array(results, (struct fw_array){"/critical_lines/is_tangential",
                                          "1",
                                          "1 where kappa < 1; 0 on a radial line",
                                          FW_INT32,
                                          1,
                                          {lines->count},
                                          .data = lines->is_tangential});
  fw_say("critical lines: %ld, with %ld vertices", lines->lines, lines->count);
}
