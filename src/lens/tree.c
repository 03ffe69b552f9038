#include "lens/tree.h"

#include <math.h>

static int level_size(int levels, int level) {
  return LENS_LEAF << (levels - 1 - level);
}

// No more than are needed for one root to cover the map.
static int count_levels(const struct lens_grid *grid) {
  int levels = 1;
  while (levels < LENS_MOST_LEVELS && level_size(levels, 0) < fw_max(grid->columns, grid->rows))
    levels++;
  return levels;
}

struct lens_tree lens_tree_plan(const struct lens_grid *grid, int term_count, enum fw_precision precision,
                                bool is_used) {
  return (struct lens_tree){is_used ? count_levels(grid) : 0, term_count,
                            precision == FW_DOUBLE ? sizeof(double) : sizeof(float), *grid, 1};
}

// The most tiles of this size that a band can touch, wherever it starts.
static size_t most_tiles(const struct lens_tree *tree, int size, int64_t band_rows) {
  return (size_t)(tree->most_models * (fw_divide_up(band_rows - LENS_LEAF, size) + 1) *
                  fw_divide_up(tree->grid.columns, size));
}

static size_t values_bytes(const struct lens_tree *tree, size_t tiles) {
  return tiles * LENS_FIELDS * LENS_NODES * tree->real_bytes;
}

static size_t level_bytes(const struct lens_tree *tree, int level, int64_t band_rows) {
  const size_t tiles = most_tiles(tree, level_size(tree->levels, level), band_rows);
  const size_t masks = tiles * (size_t)lens_mask_words(tree->term_count) * sizeof(uint32_t);
  return (size_t)fw_round_up((int64_t)(values_bytes(tree, tiles) + masks), 256);
}

size_t lens_tree_bytes(const struct lens_tree *tree, int64_t band_rows) {
  size_t bytes = 0;
  for (int level = 0; level < tree->levels; level++)
    bytes += level_bytes(tree, level, band_rows);
  return bytes;
}

fw_status lens_tree_fill(const struct lens_tree *tree, const struct lens_kernels *kernels,
                         struct fw_stream *stream, const struct lens_pass *pass,
                         const struct lens_screen *screen, struct lens_tree_memory *held, bool is_kept) {
  const struct lens_level *parent = &(struct lens_level){0};
  char *memory = held->memory;
  for (int index = 0; index < tree->levels; index++) {
    const int size = level_size(tree->levels, index);
    const int64_t first_row = pass->first_row / size,
                  rows = fw_divide_up(pass->first_row + pass->rows, size) - first_row;
    struct lens_level *level = &held->levels[index];
    if (!is_kept || level->first_row != first_row || level->rows != rows) {
      *level = (struct lens_level){
          size,   first_row,
          rows,   fw_divide_up(tree->grid.columns, size),
          memory, (uint32_t *)(memory + values_bytes(tree, most_tiles(tree, size, held->most_rows)))};
      FW_TRY(kernels->refine(stream, pass, parent, level));
    }
    memory += level_bytes(tree, index, held->most_rows);
    parent = level;
  }
  return kernels->fill_pixels(stream, pass, parent, screen);
}

static double lagrange(const double *nodes, int node, double at) {
  double value = 1;
  for (int other = 0; other < LENS_ORDER; other++)
    if (other != node)
      value *= (at - nodes[other]) / (nodes[node] - nodes[other]);
  return value;
}

void lens_make_basis(struct lens_basis *basis) {
  for (int node = 0; node < LENS_ORDER; node++)
    basis->nodes[node] = -cos(M_PI * (node + 0.5) / LENS_ORDER);
  for (int node = 0; node < LENS_ORDER; node++) {
    for (int pixel = 0; pixel < LENS_LEAF; pixel++) {
      const double weight = lagrange(basis->nodes, node, (2.0 * pixel + 1) / LENS_LEAF - 1);
      basis->in_double.to_pixel[node][pixel] = weight;
      basis->in_single.to_pixel[node][pixel] = (float)weight;
    }
    for (int half = 0; half < 2; half++)
      for (int child = 0; child < LENS_ORDER; child++) {
        const double weight = lagrange(basis->nodes, node, 0.5 * basis->nodes[child] + half - 0.5);
        basis->in_double.to_child[half][node][child] = weight;
        basis->in_single.to_child[half][node][child] = (float)weight;
      }
  }
}

// Costs are in evaluations of a dPIE.
static const double shape_costs[] = {
    [LENS_DPIE] = 1,  [LENS_ROUND_DPIE] = 0.5, [LENS_PIEMD] = 0.8,    [LENS_ISOTHERMAL] = 0.2,
    [LENS_NFW] = 1.2, [LENS_POINT_MASS] = 0.3, [LENS_QUADRATIC] = 0.1};
static const double interpolation_cost = 1.5; // a pixel

// A small map leaves a GPU idle, and takes as long as its slowest tile: as if the direct sum had this many
// pixels, or the most crowded leaf that many. Measured on an H100, as is the cost of a map's launches.
static const double gpu_fewest_pixels = 2.8e5, gpu_leaf_pixels = 5.6e5, gpu_launches_cost = 2.8e7;

// What one term costs each pixel of one leaf: its share of the nodes of the tile that takes it, or all of it.
static double share_of_term(const struct lens_term *term, const struct lens_grid *grid, int64_t column,
                            int64_t row) {
  const int levels = count_levels(grid);
  for (int level = 0; level < levels; level++) {
    const int size = level_size(levels, level);
    if (lens_is_far(&term->reach, lens_tile_at(grid, size, column / size, row / size)))
      return LENS_NODES / (double)(fw_min(size, grid->columns) * fw_min(size, grid->rows));
  }
  return 1;
}

bool lens_tree_is_faster(struct lens_terms terms, const struct lens_grid *grid, bool on_gpu) {
  enum { SIDE = 5, SAMPLES = SIDE * SIDE };
  double direct = 0, tree = interpolation_cost, most_crowded = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    const int64_t column = (sample % SIDE * 2 + 1) * grid->columns / (2 * SIDE),
                  row = (sample / SIDE * 2 + 1) * grid->rows / (2 * SIDE);
    double leaf = 0;
    for (const struct lens_term *term = terms.terms; term < terms.terms + terms.count; term++) {
      direct += shape_costs[term->shape] / SAMPLES;
      leaf += shape_costs[term->shape] * share_of_term(term, grid, column, row);
    }
    tree += leaf / SAMPLES;
    most_crowded = fmax(most_crowded, leaf);
  }
  if (!on_gpu)
    return tree < direct;
  const double pixels = (double)grid->columns * (double)grid->rows;
  return fmax(tree * pixels, most_crowded * gpu_leaf_pixels) + gpu_launches_cost <
         direct * fmax(pixels, gpu_fewest_pixels);
}
