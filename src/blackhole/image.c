// Maps of the screen, and their total fluxes.
#include "blackhole/maps.h"
#include "blackhole/parameters.h"
#include "core/counts.h"
#include "core/log.h"
#include "io/files.h"
#include "io/text.h"

#include <math.h>

enum {
  FEWEST_PATHS = 2048,
  MOST_PATHS = 8192,
  FEWEST_DIRECTIONS = 1024,
  MOST_DIRECTIONS = 8192,
  FEWEST_RAYS_ALONE = 1 << 20,
  MOST_ROWS = 100000000
};

struct image {
  const struct bh_setup *setup;
  struct bh_pixels pixels; // of one whole image, but for its scene and its memory
  uint64_t maps;
  const struct fw_sheet *sheet;
};

static bool uses_table(const struct bh_pixels *pixels) {
  return pixels->method == BH_TABLE || pixels->method == BH_CIRCLE;
}

static int64_t strips_per_row(const struct bh_pixels *pixels) {
  return fw_divide_up(pixels->columns, BH_STRIP);
}

static size_t lay_out_scratch(const struct image *self, int64_t rows, char *memory, struct bh_pixels *task) {
  struct fw_scratch scratch = {memory};
  struct bh_paths *paths = &task->paths;
  paths->heights = fw_take(&scratch, (BH_PATH_STEPS + 1) * paths->count, self->setup->real);
  paths->circles = fw_take(&scratch, paths->directions.count / 2 * paths->count, self->setup->real);
  task->strip_fluxes = fw_take(&scratch, rows * strips_per_row(task) * 2, FW_FLOAT64);
  return scratch.used;
}

static size_t scratch_bytes(void *context, int64_t rows) {
  const struct image *self = context;
  struct bh_pixels task = self->pixels;
  return lay_out_scratch(self, rows, NULL, &task);
}

// It depends on the image alone, so that a scene has the same bits in any sweep.
static bool is_stacked(const struct bh_pixels *pixels) {
  return !uses_table(pixels) &&
         pixels->rows * pixels->columns * pixels->supersample * pixels->supersample < FEWEST_RAYS_ALONE;
}

static fw_status trace_stacked(const struct image *self, const struct fw_band *band, struct bh_pixels task) {
  task.stack.scenes = self->setup->device_scenes;
  task.stack.rows_per_scene = (int)task.rows;
  task.stack.first_row = (int)band->first_row;
  task.rows = band->rows;
  bh_aim_at_layers(self->setup, self->maps, band, 0, &task);
  return self->setup->kernels->trace(band->stream, &task);
}

static fw_status trace_each_scene(const struct image *self, const struct fw_band *band,
                                  struct bh_pixels task) {
  const struct bh_setup *setup = self->setup;
  const struct blackhole_kernels *kernels = setup->kernels;
  const struct bh_paths *paths = &task.paths;
  if (uses_table(&task) && !band->scratch_is_kept)
    FW_TRY(kernels->integrate_paths(band->stream, paths, 1, paths->count));
  for (int64_t done = 0; done < band->rows; done += task.rows) {
    const int64_t first_row = (band->first_row + done) % self->pixels.rows;
    task.scene = setup->sweep.scenes[(band->first_row + done) / self->pixels.rows];
    task.rows = fw_min(band->rows - done, self->pixels.rows - first_row);
    task.first_row = self->pixels.first_row + (double)first_row;
    bh_aim_at_layers(setup, self->maps, band, done * task.columns, &task);
    if (task.method == BH_CIRCLE && (!band->scratch_is_kept || setup->sweep.count > 1))
      FW_TRY(kernels->sample_circles(band->stream, &task, paths->directions.count / 2, paths->count));
    FW_TRY(kernels->trace(band->stream, &task));
    task.strip_fluxes += task.rows * strips_per_row(&task) * 2;
  }
  return FW_OK;
}

static fw_status compute(void *context, const struct fw_band *band) {
  const struct image *self = context;
  struct bh_pixels task = self->pixels;
  lay_out_scratch(self, band->rows, band->scratch, &task);
  FW_TRY((is_stacked(&task) ? trace_stacked : trace_each_scene)(self, band, task));
  const struct bh_sums fluxes = {task.strip_fluxes, strips_per_row(&task), 2, task.pixel * task.pixel,
                                 band->row_sums};
  return self->setup->kernels->add_parts(band->stream, &fluxes, band->rows, 2);
}

// Paths lie as close as the rays do, within limits, and only where the image and the disk both are.
static void plan_paths(struct bh_setup *setup, struct bh_pixels *pixels) {
  const double x = fabs(pixels->center[0]), half_width = (double)pixels->columns * pixels->pixel / 2;
  const double y = fabs(pixels->center[1]), half_height = (double)pixels->rows * pixels->pixel / 2;
  const double nearest = hypot(fmax(x - half_width, 0), fmax(y - half_height, 0));
  const double farthest = fmin(hypot(x + half_width, y + half_height), setup->sweep.scenes->r_out + 2);
  const double between_rays = pixels->pixel / pixels->supersample,
               span = fmax(farthest - nearest, between_rays);
  struct bh_paths *paths = &pixels->paths;
  paths->spacing = fmax(fmin(between_rays, span / FEWEST_PATHS), span / MOST_PATHS);
  paths->first_b = fmax(nearest, paths->spacing / 2);
  paths->count = (int)fw_round_up((int64_t)(span / paths->spacing) + 2, BH_PADDING);
  const double directions = 4 * M_PI * (nearest + span) / between_rays; // two to a ray on the largest circle
  if (pixels->method == BH_CIRCLE)
    bh_plan_directions(setup, &paths->directions,
                       2 * (int)(fmin(fmax(directions, FEWEST_DIRECTIONS), MOST_DIRECTIONS) / 2));
}

static struct fw_array axis(struct fw_arena *arena, const struct bh_pixels *pixels, int which) {
  const int64_t count = which ? pixels->rows : pixels->columns;
  double *values = FW_NEW(arena, double, count);
  for (int64_t i = 0; i < count; i++)
    values[i] = pixels->center[which] + ((double)i + (double)(1 - count) / 2) * pixels->pixel;
  return (struct fw_array){which ? "/image/beta" : "/image/alpha",
                           "r_g",
                           which ? "upwards, along the projected axis"
                                 : "to the right; the gas on the left approaches",
                           FW_FLOAT64,
                           1,
                           {count},
                           .data = values};
}

static void add_sweep_cards(struct fw_arena *arena, const struct bh_sweep *sweep,
                            struct fw_fits_image *fits) {
  fits->planes[0] = sweep->inclination_count;
  fits->planes[1] = sweep->spin_count;
  for (int64_t i = 0; i < sweep->inclination_count; i++)
    fw_fits_add_number(arena, fits, fw_format(arena, "INCL%04ld", i), sweep->inclinations[i],
                       "[deg] at this index of axis 3, from 0");
  for (int64_t i = 0; i < sweep->spin_count; i++)
    fw_fits_add_number(arena, fits, fw_format(arena, "SPIN%04ld", i), sweep->spins[i],
                       "a/M at this index of axis 4, from 0");
}

static void add_fits_file(const struct image *self, struct fw_layer *layer) {
  struct fw_arena *arena = self->setup->job->arena;
  const struct bh_sweep *sweep = &self->setup->sweep;
  const struct bh_pixels *pixels = &self->pixels;
  struct fw_fits_image *fits = &layer->fits;
  layer->fits_name = fw_format(arena, "%s.fits", fw_name_of(layer->path));
  *fits = (struct fw_fits_image){pixels->columns, pixels->rows};
  fw_fits_add_text(arena, fits, "BTYPE", fw_name_of(layer->path),
                   fw_format(arena, "in units of %s", layer->units));
  for (int i = 0; i < 2; i++) {
    const double middle = (double)((i ? pixels->rows : pixels->columns) + 1) / 2;
    fw_fits_add_text(arena, fits, i ? "CTYPE2" : "CTYPE1", i ? "BETA" : "ALPHA", "on the screen, in GM/c^2");
    fw_fits_add_number(arena, fits, i ? "CRPIX2" : "CRPIX1", middle, "the image's center");
    fw_fits_add_number(arena, fits, i ? "CRVAL2" : "CRVAL1", pixels->center[i], "its coordinate");
    fw_fits_add_number(arena, fits, i ? "CDELT2" : "CDELT1", pixels->pixel, "a pixel's size");
  }
  fw_fits_add_number(arena, fits, "R_OUT", sweep->scenes->r_out, "the disk's outer edge, in GM/c^2");
  if (sweep->has_axes) {
    add_sweep_cards(arena, sweep, fits);
    return;
  }
  fw_fits_add_number(arena, fits, "R_IN", sweep->scenes->r_in, "the disk's inner edge, in GM/c^2");
  fw_fits_add_number(arena, fits, "SPIN", sweep->spins[0], "a/M");
  fw_fits_add_number(arena, fits, "INCL", sweep->inclinations[0], "[deg] from the disk's axis");
}

// Light from within r arrives inside r + 1 + 4/(r - 2), or 7 r_g. The shorter side must hold that too.
static double default_half_width(const struct bh_setup *setup, int64_t columns, int64_t rows) {
  return fmax(1.25 * setup->sweep.scenes->r_out, 9) * fmax((double)columns / (double)rows, 1);
}

static fw_status read_screen(const struct bh_setup *setup, struct bh_pixels *pixels) {
  struct fw_node *given = setup->job->parameters, *image = fw_find(given, "image");
  const int64_t columns = fw_integer(image, "size.0");
  const int64_t rows = fw_count(image, "size") == 2 ? fw_integer(image, "size.1") : columns;
  if (!fw_find(image, "half_width"))
    FW_TRY(fw_set_default(setup->job->arena, image, "half_width",
                          fw_number_label(default_half_width(setup, columns, rows)).text));
  if (rows * setup->sweep.count > MOST_ROWS)
    return fw_refuse(
        "%s: the images of a sweep may have %d rows in all, not %ld; make image.size or the sweep "
        "smaller",
        fw_place(image, "size"), MOST_ROWS, rows * setup->sweep.count);
  *pixels = (struct bh_pixels){.method = setup->method,
                               .steps = setup->steps,
                               .rows = rows,
                               .columns = columns,
                               .center = {fw_number(image, "center.0"), fw_number(image, "center.1")},
                               .pixel = 2 * fw_number(image, "half_width") / (double)columns,
                               .first_row = (double)(1 - rows) / 2,
                               .supersample = (int)fw_integer(image, "supersample")};
  const double reach = fmax(fabs(pixels->center[0]), fabs(pixels->center[1]));
  if (pixels->pixel < reach * (setup->real == FW_FLOAT32 ? 0x1p-21 : 0x1p-50))
    return fw_refuse("%s: pixels of %.3g r_g cannot be told apart at %.3g r_g from the hole; %s",
                     fw_place(image, "half_width"), pixels->pixel, reach,
                     setup->real == FW_FLOAT32 ? "use precision: double" : "make image.half_width larger");
  return bh_read_orders(given, "image.orders", uses_table(pixels) ? BH_PATH_ORDERS : 64, "with this method",
                        &pixels->orders);
}

// Most of the light comes from within a few r_in, which a wide screen passes over with a handful of rays.
static void warn_if_coarse(const struct bh_setup *setup, const struct bh_pixels *pixels) {
  double r_in = INFINITY;
  for (int64_t scene = 0; scene < setup->sweep.count; scene++)
    r_in = fmin(r_in, setup->sweep.scenes[scene].r_in);
  const double between_rays = pixels->pixel / pixels->supersample;
  if (between_rays > r_in / 4)
    fw_warn("%s: rays %.3g r_g apart do not resolve the disk's inner edge at %.3g r_g, so the image's fluxes "
            "are rough; raise image.size or image.supersample, or lower image.half_width",
            fw_place(setup->job->parameters, "image"), between_rays, r_in);
}

// Roughly. It sizes the bands, so it must be the same on all ranks.
static double rays_in_a_second(const struct fw_job *job, const struct bh_pixels *pixels) {
  const double closed_form = job->device.is_gpu ? 1e10 : 2e8;
  return pixels->method == BH_PIXEL ? closed_form * fmin(1, 64. / pixels->steps) : closed_form;
}

static fw_status plan(struct bh_setup *setup, void **context) {
  struct fw_job *job = setup->job;
  struct image *self = *context = FW_NEW(job->arena, struct image, 1);
  struct bh_pixels *pixels = &self->pixels;
  self->setup = setup;
  self->maps = fw_word_set(job->parameters, "image.maps");
  FW_TRY(read_screen(setup, pixels));
  warn_if_coarse(setup, pixels);
  if (uses_table(pixels))
    plan_paths(setup, pixels);
  struct fw_sheet sheet = {.rows = pixels->rows,
                           .columns = pixels->columns,
                           .row_multiple = 1,
                           .row_axis = axis(job->arena, pixels, 1),
                           .column_axis = axis(job->arena, pixels, 0),
                           .sums_per_row = 2,
                           .work_per_row =
                               (double)(pixels->columns * pixels->supersample * pixels->supersample),
                           .most_band_work = rays_in_a_second(job, pixels),
                           .scratch_bytes = scratch_bytes,
                           .compute = compute,
                           .context = self};
  bh_add_map_layers(setup, "/image", self->maps, &sheet);
  for (int layer = 0; layer < sheet.layer_count && fw_flag(job->parameters, "image.fits"); layer++)
    add_fits_file(self, &sheet.layers[layer]);
  self->sheet = bh_add_sheet(job, &setup->sweep, sheet);
  job->plan.size_key = "image.size";
  fw_say("image: %ld x %ld pixels of %.4g r_g, method %s", pixels->columns, pixels->rows, pixels->pixel,
         fw_text(job->parameters, "method"));
  return FW_OK;
}

static void describe_results(const void *context, struct fw_contents *results) {
  static const char *const names[2] = {"line_flux", "bolometric_flux"};
  static const char *const units[2] = {"r_g^2", "r_g^2 sigma T0^4 / pi"};
  const struct image *self = context;
  const struct bh_sweep *sweep = &self->setup->sweep;
  double *fluxes[2];
  for (int i = 0; i < 2; i++) {
    fluxes[i] = FW_NEW(results->arena, double, sweep->count);
    for (int64_t scene = 0; scene < sweep->count; scene++)
      fluxes[i][scene] = fw_sheet_total_of_rows(self->sheet, i, scene * self->pixels.rows, self->pixels.rows);
    const int columns = sweep->has_axes ? (int)sweep->inclination_count : 0;
    fw_add_attribute(results, (struct fw_attribute){"/image", names[i], FW_FLOAT64, columns, fluxes[i],
                                                    columns ? (int)sweep->spin_count : 0});
    if (sweep->has_axes)
      bh_add_scene_values(results, sweep, fw_format(results->arena, "/image/%s", names[i]), units[i],
                          "intensity times area, over the image", fluxes[i]);
  }
  if (!sweep->has_axes)
    fw_say("image: line flux %.9g, bolometric flux %.9g", fluxes[0][0], fluxes[1][0]);
}

const struct bh_part bh_image_part = {"image", plan, describe_results};
