// From the keys `grid` and `runmode` to the sheets of maps.
#include "lens/layers.h"
#include "lens/solver.h"

#include <math.h>
#include <string.h>

static const char *const axis_names[] = {"x", "y"};

static fw_status check_range(const double range[2], int64_t size, const char *place, const char *name) {
  // Beyond this, rounding moves the nodes by more than the tree's interpolation allows.
  const double finest = 1e-9 * fmax(fabs(range[0]), fabs(range[1]));
  if (range[1] - range[0] > fmax(finest, 1e-12) * (double)(size - 1) && fmax(-range[0], range[1]) <= 1e6)
    return FW_OK;
  return fw_refuse(
      "%s: %s runs from %.12g to %.12g; it must rise, by at least 1e-9 of its size a node, and stay "
      "within 1e6 arcsec",
      place, name, range[0], range[1]);
}

static fw_status refuse_second_use(const struct lens *self, const struct lens_map_request *request, int layer,
                                   const char *place) {
  const char *name = request->layers[layer].fits_name;
  bool is_taken = name && layer > 0 && strcmp(name, request->layers[0].fits_name) == 0;
  for (int i = 0; name && i < self->map_count; i++)
    for (int k = 0; k < self->maps[i]->request.layer_count; k++) {
      const char *other = self->maps[i]->request.layers[k].fits_name;
      is_taken |= other && strcmp(name, other) == 0;
    }
  return is_taken ? fw_refuse("%s: another map is written to %s too; rename this one", place, name) : FW_OK;
}

static fw_status add_map(struct lens *self, const struct lens_map_request *request, const char *place,
                         bool is_grid) {
  struct fw_job *job = self->job;
  for (int layer = 0; layer < request->layer_count; layer++)
    FW_TRY(refuse_second_use(self, request, layer, place));
  struct fw_sheet sheet;
  struct lens_map *map = lens_map_plan(job->arena, &self->model, &job->device, request, &sheet);
  if (is_grid) {
    sheet.column_axis = (struct fw_array){"/maps/x",           "arcsec", "to the west of the reference point",
                                          FW_FLOAT64,          1,        {request->size[0]},
                                          .data = map->axes[0]};
    sheet.row_axis = (struct fw_array){"/maps/y",           "arcsec", "to the north of the reference point",
                                       FW_FLOAT64,          1,        {request->size[1]},
                                       .data = map->axes[1]};
    self->grid = map;
  }
  const double bytes_before = job->plan.output_bytes;
  map->sheet = fw_add_sheet(job, &sheet);
  if (job->plan.output_bytes > 2 * bytes_before) { // the largest is the one to blame
    job->plan.size_key = is_grid ? "grid.size" : "";
    job->plan.size_place = place;
  }
  job->plan.device_bytes +=
      (double)map->terms.count * sizeof(struct lens_term) + (double)map->patches.count * sizeof(int64_t);
  self->maps[self->map_count++] = map;
  static const char *const precisions[] = {"double", "mixed", "single"};
  fw_say("%s: %ld x %ld over x [%g, %g], y [%g, %g] arcsec, for z = %g; %s, %s precision",
         is_grid ? "maps" : request->layers[0].fits_name, request->size[0], request->size[1],
         request->range[0][0], request->range[0][1], request->range[1][0], request->range[1][1],
         request->z_source, map->is_tree ? "tile tree" : "direct sum", precisions[request->precision]);
  return FW_OK;
}

static void warn_if_cluster_is_left_out(const struct lens_model *model) {
  const struct lens_halo *main_halo = model->halos;
  int64_t inside = 0;
  bool has_main_halo = false;
  for (const struct lens_halo *halo = model->halos; halo < model->halos + model->halo_count; halo++) {
    const bool is_inside = halo->x >= model->field[0][0] && halo->x <= model->field[0][1] &&
                           halo->y >= model->field[1][0] && halo->y <= model->field[1][1];
    inside += is_inside;
    if (halo->v_disp >= main_halo->v_disp) {
      main_halo = halo;
      has_main_halo = is_inside;
    }
  }
  if (!has_main_halo || 4 * inside < model->halo_count)
    fw_warn("%s: the default grid is the model's field, which holds only %ld of its %ld halos%s; set grid.x "
            "and grid.y",
            model->field_place, inside, model->halo_count, has_main_halo ? "" : " and not the strongest");
}

static fw_status read_grid(struct lens *self, struct fw_node *grid, struct lens_map_request *request) {
  struct fw_arena *arena = self->job->arena;
  if (!fw_find(grid, "x") && !fw_find(grid, "y"))
    warn_if_cluster_is_left_out(&self->model);
  for (int axis = 0; axis < 2; axis++) {
    const struct fw_node *given = fw_find(grid, axis_names[axis]);
    double *range = request->range[axis];
    request->size[axis] = fw_integer(grid, axis && fw_count(grid, "size") == 2 ? "size.1" : "size.0");
    range[0] = given ? fw_number(given, "0") : self->model.field[axis][0];
    range[1] = given ? fw_number(given, "1") : self->model.field[axis][1];
    FW_TRY(check_range(range, request->size[axis], given ? given->place : self->model.field_place,
                       axis_names[axis]));
    if (!given)
      FW_TRY(fw_set_default(
          arena, grid, axis_names[axis],
          fw_format(arena, "[%s, %s]", fw_number_label(range[0]).text, fw_number_label(range[1]).text)));
  }
  return fw_set_default(arena, grid, "size",
                        fw_format(arena, "[%ld, %ld]", request->size[0], request->size[1]));
}

fw_status lens_plan_grid(struct lens *self, struct lens_map_request *common) {
  struct fw_arena *arena = self->job->arena;
  const struct fw_node *given = self->job->parameters;
  const char *size_place = fw_place(given, "grid.size");
  FW_TRY(read_grid(self, fw_find(given, "grid"), common));
  if (fw_count(given, "maps") == 0)
    return FW_OK;
  struct lens_map_request request = *common;
  lens_set_factors(&self->model, request.z_source, &request.time_factor, &request.mass_factor);
  const unsigned selected = lens_selected_quantities(fw_word_set(given, "maps"));
  for (enum lens_quantity quantity = 0; quantity < LENS_QUANTITIES; quantity++) {
    if (!(selected >> quantity & 1))
      continue;
    struct fw_layer *layer = &request.layers[request.layer_count];
    request.quantities[request.layer_count++] = quantity;
    *layer = lens_layer(arena, "/maps", quantity);
    if (fw_flag(given, "fits"))
      lens_add_fits(arena, &self->model, &request, fw_format(arena, "%s.fits", lens_quantity_name(quantity)),
                    layer);
  }
  return add_map(self, &request, size_place, true);
}

fw_status lens_plan_runmode(struct lens *self, const struct lens_map_request *common) {
  struct lens_map_request *requests =
      FW_NEW(self->job->arena, struct lens_map_request, LENS_MOST_RUNMODE_MAPS);
  const char *places[LENS_MOST_RUNMODE_MAPS];
  int count = 0;
  FW_TRY(lens_read_runmode(self->job->arena, &self->model, common, requests, places, &count));
  for (int i = 0; i < count; i++) {
    for (int axis = 0; axis < 2; axis++)
      FW_TRY(check_range(requests[i].range[axis], requests[i].size[axis], self->model.field_place,
                         axis_names[axis]));
    FW_TRY(add_map(self, &requests[i], places[i], false));
  }
  return FW_OK;
}
