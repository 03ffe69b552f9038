// One grid of maps, for one source redshift, as a sheet of the band pipeline.
#pragma once

#include "driver/bands.h"
#include "lens/tree.h"

// In the order of the keys' words.
enum lens_method { LENS_AUTO, LENS_TREE, LENS_DIRECT };
enum lens_precision { LENS_DOUBLE, LENS_MIXED, LENS_SINGLE };

enum { LENS_MOST_GRID_SIZE = 262144 };

// What the user asks for.
struct lens_map_request {
  int64_t size[2];
  double range[2][2]; // [x or y][first or last node]
  double z_source;
  enum lens_method method;
  enum lens_precision precision;
  double tolerance;
  double time_factor, mass_factor;
  int layer_count;
  enum lens_quantity quantities[FW_MOST_LAYERS];
  struct fw_layer layers[FW_MOST_LAYERS]; // but for their element types
};

// A pass sums some of the fields in one precision. Single precision leaves the potential to a second pass.
struct lens_map_pass {
  enum fw_precision precision;
  int wants;
  struct lens_tree tree;
  struct lens_tree_memory held[2]; // one for each of the driver's buffers
};

struct lens_map {
  struct lens_map_request request;
  struct lens_grid grid;
  double *axes[2]; // on the host
  struct lens_terms terms;
  bool is_tree;
  int pass_count;
  struct lens_map_pass passes[2];
  struct lens_keys patches; // on the host
  int64_t singular_pixels;
  const struct fw_sheet *sheet;

  const struct fw_device *device;
  struct lens_pass on_device; // what all passes share
  struct lens_screen screen;
};

// Settles the method and the passes, and describes the sheet. It does not touch the device.
struct lens_map *lens_map_plan(struct fw_arena *arena, const struct lens_model *model,
                               const struct fw_device *device, const struct lens_map_request *request,
                               struct fw_sheet *sheet);

// Call it with map->sheet set to the driver's copy.
fw_status lens_map_create(struct lens_map *map);

// Of a finished map in mixed precision.
int64_t lens_map_euler_pixels(const struct lens_map *map);

// Halos times pixels that take about half a second, so that a costly run can stop soon.
double lens_most_band_work(const struct fw_device *device, bool is_tree);
