#include "lens/map.h"

#include "core/ranks.h"
#include "lens/centres.h"

// With mixed precision a band's scratch starts with the count of suspect pixels and room for all their keys.
enum { COUNT_BYTES = 256 };

static size_t suspects_bytes(const struct lens_map *map, int64_t rows) {
  const int64_t keys = fw_round_up(rows * map->grid.columns, 32);
  return map->request.precision == LENS_MIXED ? COUNT_BYTES + (size_t)keys * sizeof(int64_t) : 0;
}

static size_t scratch_bytes(void *context, int64_t rows) {
  const struct lens_map *map = context;
  size_t bytes = suspects_bytes(map, rows);
  for (int i = 0; i < map->pass_count; i++)
    bytes += lens_tree_bytes(&map->passes[i].tree, rows);
  return bytes;
}

static bool needs_potential(enum lens_quantity quantity) {
  return lens_quantity_wants(quantity) & LENS_POTENTIAL;
}

static enum fw_precision precision_of(const struct lens_map *map, enum lens_quantity quantity) {
  return map->request.precision == LENS_DOUBLE || needs_potential(quantity) ? FW_DOUBLE : FW_SINGLE;
}

static struct lens_pass start_pass(const struct lens_map *map, const struct lens_map_pass *plan,
                                   const struct fw_band *band) {
  struct lens_pass pass = map->on_device;
  pass.wants = plan->wants;
  pass.first_row = band->first_row;
  pass.rows = band->rows;
  pass.outputs.are_floats = plan->precision == FW_SINGLE && map->request.precision == LENS_SINGLE;
  for (int layer = 0; layer < map->request.layer_count; layer++)
    if (precision_of(map, map->request.quantities[layer]) == plan->precision)
      pass.outputs.to[map->request.quantities[layer]] = band->layers[layer];
  return pass;
}

static fw_status fill(const struct lens_map *map, struct lens_map_pass *plan, const struct fw_band *band,
                      const struct lens_screen *screen, char *memory) {
  struct lens_tree_memory *held = &plan->held[plan->held[0].memory && plan->held[0].memory != memory];
  held->memory = memory;
  held->most_rows = map->sheet->band_rows;
  const struct lens_pass pass = start_pass(map, plan, band);
  return lens_tree_fill(&plan->tree,
                        FW_PICK_KERNELS(lens_kernels, map->device->instructions, plan->precision),
                        band->stream, &pass, screen, held, band->scratch_is_kept);
}

// SP: every pixel in single precision. SIS: those round the halos' centres in double, meanwhile. Euler: those
// that SP found too near a critical line for the tolerance, in double, afterwards.
static fw_status fill_mixed(const struct lens_map *map, struct lens_map_pass *plan,
                            const struct fw_band *band, char *memory) {
  const struct lens_kernels *exact = FW_PICK_KERNELS(lens_kernels, map->device->instructions, FW_DOUBLE);
  const struct lens_pass pass = start_pass(map, plan, band);
  const int64_t first_key = lens_pixel_key(&map->grid, 0, band->first_row);
  const int64_t end_key = lens_pixel_key(&map->grid, 0, fw_round_up(band->first_row + band->rows, LENS_LEAF));
  struct lens_screen screen = map->screen;
  screen.patches.keys += lens_keys_below(map->patches, first_key);
  screen.patches.count = lens_keys_within(map->patches, first_key, end_key - first_key).count;
  screen.suspect_count = band->scratch;
  screen.suspects = (int64_t *)((char *)band->scratch + COUNT_BYTES);

  FW_TRY(fw_stream_clear(band->stream, screen.suspect_count, sizeof *screen.suspect_count));
  FW_TRY(fw_stream_follow(band->side_stream, band->stream));
  FW_TRY(fill(map, plan, band, &screen, memory));
  FW_TRY(exact->redo_pixels(band->side_stream, &pass,
                            &(struct lens_pixel_list){screen.patches.keys, screen.patches.count}));
  FW_TRY(exact->redo_pixels(
      band->stream, &pass,
      &(struct lens_pixel_list){screen.suspects, 0, screen.suspect_count, band->row_sums}));
  return fw_stream_follow(band->stream, band->side_stream);
}

static fw_status compute(void *context, const struct fw_band *band) {
  struct lens_map *map = context;
  char *memory = (char *)band->scratch + suspects_bytes(map, map->sheet->band_rows);
  for (struct lens_map_pass *plan = map->passes; plan < map->passes + map->pass_count; plan++) {
    const bool is_mixed = plan->precision == FW_SINGLE && map->request.precision == LENS_MIXED;
    FW_TRY(is_mixed ? fill_mixed(map, plan, band, memory)
                    : fill(map, plan, band, &(struct lens_screen){0}, memory));
    memory += lens_tree_bytes(&plan->tree, map->sheet->band_rows);
  }
  return FW_OK;
}

static void plan_passes(struct lens_map *map) {
  const struct lens_map_request *request = &map->request;
  for (enum fw_precision precision = FW_SINGLE; precision <= FW_DOUBLE; precision++) {
    int wants = 0;
    for (int layer = 0; layer < request->layer_count; layer++)
      if (precision_of(map, request->quantities[layer]) == precision)
        wants |= lens_quantity_wants(request->quantities[layer]);
    if (wants && precision == FW_SINGLE && request->precision == LENS_MIXED)
      wants = LENS_DEFLECTION | LENS_HESSIAN; // the Hessian picks the pixels, whatever is written
    if (wants)
      map->passes[map->pass_count++] = (struct lens_map_pass){
          precision, wants, lens_tree_plan(&map->grid, map->terms.count, precision, map->is_tree)};
  }
}

static void plan_screen(struct fw_arena *arena, struct lens_map *map) {
  const double tolerance = map->request.tolerance;
  map->patches = lens_patch_pixels(arena, map->terms, &map->grid);
  map->screen.error_per_size = lens_hessian_rounding(map->terms, map->is_tree);
  // Where single precision cannot hold the deflection within the tolerance, in arcsec, no pixel passes.
  map->screen.tolerance =
      lens_deflection_rounding(map->terms, &map->grid, map->is_tree) <= tolerance ? tolerance : 0;
}

double lens_most_band_work(const struct fw_device *device, bool is_tree) {
  return (device->is_gpu ? 5e10 : 5e7 * fw_fewest_threads()) * (is_tree ? 30 : 1);
}

// Nodes include both edges. The kernels read on to the end of the last leaf.
static double *make_axis(struct fw_arena *arena, int64_t count, const double range[2]) {
  double *axis = FW_NEW(arena, double, fw_round_up(count, LENS_LEAF));
  for (int64_t i = 0; i < fw_round_up(count, LENS_LEAF); i++)
    axis[i] = i == count - 1 ? range[1] : range[0] + (double)i * (range[1] - range[0]) / (double)(count - 1);
  return axis;
}

struct lens_map *lens_map_plan(struct fw_arena *arena, const struct lens_model *model,
                               const struct fw_device *device, const struct lens_map_request *request,
                               struct fw_sheet *sheet) {
  struct lens_map *map = FW_NEW(arena, struct lens_map, 1);
  const int64_t columns = request->size[0], rows = request->size[1];
  const double(*range)[2] = request->range;
  *map = (struct lens_map){.request = *request,
                           .grid = {columns, rows, range[0][0],
                                    (range[0][1] - range[0][0]) / (double)(columns - 1), range[1][0],
                                    (range[1][1] - range[1][0]) / (double)(rows - 1)},
                           .axes = {make_axis(arena, columns, range[0]), make_axis(arena, rows, range[1])},
                           .terms = lens_terms_for_source(arena, model, request->z_source),
                           .device = device};
  map->is_tree = request->method == LENS_AUTO ? lens_tree_is_faster(map->terms, &map->grid, device->is_gpu)
                                              : request->method == LENS_TREE;
  plan_passes(map);
  if (request->precision == LENS_MIXED && map->passes[0].precision == FW_SINGLE)
    plan_screen(arena, map);
  map->singular_pixels = lens_count_singular_pixels(map->terms, &map->grid, map->axes[0], map->axes[1]);

  *sheet = (struct fw_sheet){.rows = rows,
                             .columns = columns,
                             .row_multiple = LENS_LEAF,
                             .thick_rows = map->is_tree ? (LENS_LEAF << (LENS_MOST_LEVELS - 1)) / 2
                                                        : 0, // half a root tile
                             .layer_count = request->layer_count,
                             .sums_per_row = request->precision == LENS_MIXED,
                             .work_per_row = (double)columns * (double)model->halo_count,
                             .most_band_work = lens_most_band_work(device, map->is_tree),
                             .scratch_bytes = scratch_bytes,
                             .compute = compute,
                             .context = map};
  for (int layer = 0; layer < request->layer_count; layer++) {
    const bool is_float = request->precision == LENS_SINGLE && !needs_potential(request->quantities[layer]);
    sheet->layers[layer] = request->layers[layer];
    sheet->layers[layer].element = is_float ? FW_FLOAT32 : FW_FLOAT64;
  }
  return map;
}

fw_status lens_map_create(struct lens_map *map) {
  const struct fw_device *device = map->device;
  struct lens_pass *pass = &map->on_device;
  struct lens_basis basis;
  lens_make_basis(&basis);
  *pass = (struct lens_pass){
      .term_count = map->terms.count,
      .grid = map->grid,
      .outputs = {.time_factor = map->request.time_factor, .mass_factor = map->request.mass_factor}};
  FW_TRY(fw_device_upload(device, &pass->terms, map->terms.terms,
                          (size_t)map->terms.count * sizeof *pass->terms));
  FW_TRY(fw_device_upload(device, &pass->x, map->axes[0],
                          (size_t)fw_round_up(map->grid.columns, LENS_LEAF) * sizeof(double)));
  FW_TRY(fw_device_upload(device, &pass->y, map->axes[1],
                          (size_t)fw_round_up(map->grid.rows, LENS_LEAF) * sizeof(double)));
  FW_TRY(fw_device_upload(device, &pass->basis, &basis, sizeof basis));
  return fw_device_upload(device, &map->screen.patches.keys, map->patches.keys,
                          (size_t)map->patches.count * sizeof(int64_t));
}

int64_t lens_map_euler_pixels(const struct lens_map *map) {
  return (int64_t)fw_sheet_total(map->sheet, 0);
}
