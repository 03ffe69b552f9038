// Threads take tiles; within a tile, each halo is added to a batch of positions that stays in the first
// cache.
#include "lens/physics.h"

enum {
  ROW_VECTORS = LENS_LEAF / FW_LANES,
  STRIP_ROWS = 4,
  STRIP_VECTORS = STRIP_ROWS * ROW_VECTORS,
  NODE_VECTORS = LENS_NODES / FW_LANES,
  LIST_VECTORS = LENS_POINT_BLOCK / FW_LANES,
};

// The largest batch is a tile's nodes.
struct batch {
  struct lens_coordinate x[NODE_VECTORS], y[NODE_VECTORS];
  struct lens_sum sums[NODE_VECTORS];
};

static struct lens_coordinate load_coordinate(const double *from) {
  double_lanes exact;
  memcpy(&exact, from, sizeof exact);
  return lens_coordinate_of(exact);
}

static void load_batch(struct batch *batch, const double *x, const double *y, int vectors) {
  for (int i = 0; i < vectors; i++) {
    batch->x[i] = load_coordinate(x + i * FW_LANES);
    batch->y[i] = load_coordinate(y + i * FW_LANES);
  }
  memset(batch->sums, 0, (size_t)vectors * sizeof *batch->sums);
}

// The one copy of the profiles' code that all kernels share.
static __attribute__((noinline)) void add_term(const struct lens_term *__restrict__ term, int wants,
                                               int vectors, struct batch *__restrict__ batch) {
#define CASE(set)                                                                                            \
  case set:                                                                                                  \
    lens_add_term(term, batch->x, batch->y, vectors, set, batch->sums);                                      \
    break;
  switch (wants) { LENS_EACH_WANTS(CASE) }
#undef CASE
}

FW_INLINE void copy_hessian(struct lens_sum *to, const struct lens_sum *from) {
  FW_UNROLL
  for (int field = 0; field < LENS_FIELDS; field++)
    if (lens_has_field(LENS_HESSIAN, field))
      to->field[field] = from->field[field];
}

// A dPIE's Hessian is one long chain of operations without a branch. With the loads first and the stores
// last, the compiler interleaves `abreast` vectors, and a core no longer waits for each result.
FW_INLINE void add_hessians_abreast(const lens_constants *__restrict__ c, int vectors, int abreast,
                                    struct batch *__restrict__ batch) {
  for (int first = 0; first < vectors; first += abreast) {
    lanes dx[STRIP_ROWS], dy[STRIP_ROWS];
    struct lens_sum sums[STRIP_ROWS];
    FW_UNROLL
    for (int i = 0; i < abreast; i++) {
      dx[i] = lens_offset(batch->x[first + i], c->x, c->x_rest);
      dy[i] = lens_offset(batch->y[first + i], c->y, c->y_rest);
      copy_hessian(&sums[i], &batch->sums[first + i]);
    }
    FW_UNROLL
    for (int i = 0; i < abreast; i++)
      lens_add_dpie(c, dx[i], dy[i], LENS_HESSIAN, &sums[i]);
    FW_UNROLL
    for (int i = 0; i < abreast; i++)
      copy_hessian(&batch->sums[first + i], &sums[i]);
  }
}

// `vectors` are a tile's nodes, or a strip. On x86 gcc interleaves only where it is asked to.
static __attribute__((noinline, optimize("schedule-insns"))) void
add_to_tile(const struct lens_term *term, int wants, int vectors, struct batch *batch) {
  const lens_constants *c = &term->LENS_IN_REALS;
  if (wants != LENS_HESSIAN || term->shape != LENS_DPIE || !(c->core.q2_w2 > LENS_TINY))
    add_term(term, wants, vectors, batch);
  else if (vectors == NODE_VECTORS)
    add_hessians_abreast(c, NODE_VECTORS, 3, batch);
  else
    add_hessians_abreast(c, STRIP_VECTORS, STRIP_ROWS, batch);
}

static void add_to_strip(const struct lens_pass *pass, const uint32_t *mask, struct batch *batch) {
  for (int word = 0; word < lens_mask_words(pass->term_count); word++)
    for (uint32_t bits = lens_mask_word(mask, word, pass->term_count); bits; bits &= bits - 1)
      add_to_tile(&pass->terms[32 * word + __builtin_ctz(bits)], pass->wants, STRIP_VECTORS, batch);
}

static int64_t tile_index(const struct lens_level *level, int64_t column, int64_t row) {
  return (row - level->first_row) * level->columns + column;
}

static real *tile_values(const struct lens_level *level, int64_t column, int64_t row, int field) {
  return (real *)level->values + (tile_index(level, column, row) * LENS_FIELDS + field) * LENS_NODES;
}

static uint32_t *tile_mask(const struct lens_pass *pass, const struct lens_level *level, int64_t column,
                           int64_t row) {
  return level->size ? level->near + tile_index(level, column, row) * lens_mask_words(pass->term_count)
                     : NULL;
}

// A row of nodes is no whole number of the widest vectors, but it is three of four.
typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
enum { ROW_QUADS = LENS_ORDER / 4 };

// product[i][j] = sum over k of left(i, k) right[k][j], where left(i, k) = left[i * i_step + k * k_step].
FW_INLINE void multiply(const real *left, int i_step, int k_step, const real *right, real *product) {
  for (int i = 0; i < LENS_ORDER; i += 3) {
    quad sums[3][ROW_QUADS] = {0};
    for (int k = 0; k < LENS_ORDER; k++) {
      FW_UNROLL
      for (int n = 0; n < 3 * ROW_QUADS; n++)
        sums[n / ROW_QUADS][n % ROW_QUADS] += left[(i + n / ROW_QUADS) * i_step + k * k_step] *
                                              ((const quad *)right)[k * ROW_QUADS + n % ROW_QUADS];
    }
    FW_UNROLL
    for (int n = 0; n < 3 * ROW_QUADS; n++)
      ((quad *)product)[i * ROW_QUADS + n] = sums[n / ROW_QUADS][n % ROW_QUADS];
  }
}

static void inherit(const struct lens_pass *pass, const real *parent, int64_t column, int64_t row,
                    real *values) {
  real along_x[LENS_NODES];
  multiply(parent, LENS_ORDER, 1, pass->basis->LENS_IN_REALS.to_child[column % 2][0], along_x);
  multiply(pass->basis->LENS_IN_REALS.to_child[row % 2][0], 1, LENS_ORDER, along_x, values);
}

static void load_nodes(const struct lens_pass *pass, struct lens_tile tile, struct batch *batch) {
  double x[LENS_ORDER][LENS_ORDER], y[LENS_ORDER][LENS_ORDER];
  for (int j = 0; j < LENS_ORDER; j++)
    for (int i = 0; i < LENS_ORDER; i++) {
      x[j][i] = tile.x + tile.half_x * pass->basis->nodes[i];
      y[j][i] = tile.y + tile.half_y * pass->basis->nodes[j];
    }
  load_batch(batch, (const double *)x, (const double *)y, NODE_VECTORS);
}

static void refine_tile(const struct lens_pass *pass, const struct lens_level *parent,
                        const struct lens_level *level, int64_t column, int64_t row) {
  const struct lens_tile tile = lens_tile_at(&pass->grid, level->size, column, row);
  const uint32_t *candidates = tile_mask(pass, parent, column / 2, row / 2);
  uint32_t *near = level->near + tile_index(level, column, row) * lens_mask_words(pass->term_count);
  struct batch batch;
  bool has_own = false;
  for (int word = 0; word < lens_mask_words(pass->term_count); word++) {
    near[word] = lens_mask_word(candidates, word, pass->term_count);
    for (uint32_t bits = near[word]; bits; bits &= bits - 1) {
      const struct lens_term *term = &pass->terms[32 * word + __builtin_ctz(bits)];
      if (!lens_is_far(&term->reach, tile))
        continue;
      near[word] ^= bits & -bits;
      if (!has_own)
        load_nodes(pass, tile, &batch);
      has_own = true;
      add_to_tile(term, pass->wants, NODE_VECTORS, &batch);
    }
  }
  for (int field = 0; field < LENS_FIELDS; field++) {
    if (!lens_has_field(pass->wants, field))
      continue;
    real *values = tile_values(level, column, row, field);
    if (parent->size)
      inherit(pass, tile_values(parent, column / 2, row / 2, field), column, row, values);
    else
      memset(values, 0, LENS_NODES * sizeof *values);
    for (int i = 0; has_own && i < NODE_VECTORS; i++) {
      const lanes total = lanes_load(values + i * FW_LANES) + batch.sums[i].field[field];
      memcpy(values + i * FW_LANES, &total, sizeof total);
    }
  }
}

static fw_status refine(struct fw_stream *stream, const struct lens_pass *pass,
                        const struct lens_level *parent, const struct lens_level *level) {
#pragma omp parallel for schedule(dynamic, level->size > 2 * LENS_LEAF ? 1 : 8)
  for (int64_t tile = 0; tile < level->rows * level->columns; tile++)
    refine_tile(pass, parent, level, tile % level->columns, level->first_row + tile / level->columns);
  return FW_OK;
}

// STRIP_ROWS rows of pixels: to[r][v] = sum over k of weights[r * r_step + k * k_step] from[k][v].
FW_INLINE void combine_rows(const real *weights, int r_step, int k_step, const lanes *from, lanes *to,
                            int to_step) {
  enum { WIDTH = ROW_VECTORS >= 4 && FW_VECTOR_BYTES == 64 ? 4 : 2 }; // as many sums as the registers hold
  for (int first = 0; first < ROW_VECTORS; first += WIDTH) {
    lanes sums[STRIP_ROWS * WIDTH] = {0};
    for (int k = 0; k < LENS_ORDER; k++) {
      FW_UNROLL
      for (int n = 0; n < STRIP_ROWS * WIDTH; n++)
        sums[n] += weights[n / WIDTH * r_step + k * k_step] * from[k * ROW_VECTORS + first + n % WIDTH];
    }
    FW_UNROLL
    for (int n = 0; n < STRIP_ROWS * WIDTH; n++)
      to[(n / WIDTH * ROW_VECTORS + first + n % WIDTH) * to_step] = sums[n];
  }
}

static void list_suspects(const struct lens_screen *screen, lane_mask suspect, int64_t first_key, int count) {
  for (int lane = 0; lane < FW_LANES && lane < count; lane++)
    if (suspect[lane] && !lens_keys_within(screen->patches, first_key + lane, 1).count)
      screen->suspects[__atomic_fetch_add(screen->suspect_count, 1, __ATOMIC_RELAXED)] = first_key + lane;
}

// Patches are written too: on the CPU their double-precision values come later.
static void store_strip(const struct lens_pass *pass, const struct lens_screen *screen,
                        const struct batch *batch, int64_t first_column, int64_t first_row) {
  const struct lens_outputs outputs = pass->outputs;
  for (int i = 0; i < STRIP_VECTORS; i++) {
    const int64_t row = first_row + i / ROW_VECTORS, column = first_column + i % ROW_VECTORS * FW_LANES;
    const int count = (int)fw_min(pass->grid.columns - column, FW_LANES);
    if (row >= pass->first_row + pass->rows || count <= 0)
      continue;
    const int64_t index = (row - pass->first_row) * pass->grid.columns + column;
    lens_store(&batch->sums[i], &outputs, lanes_of(1), LENS_EVERYTHING, index, count);
    if (FW_BITS == 32 && screen->suspects) {
      const lane_mask suspect = lens_is_suspect(&batch->sums[i], screen);
      if (lanes_any(suspect))
        list_suspects(screen, suspect, lens_pixel_key(&pass->grid, column, row), count);
    }
  }
}

static void fill_leaf(const struct lens_pass *pass, const struct lens_level *leaves,
                      const struct lens_screen *screen, int64_t column, int64_t row) {
  const real *to_pixel = (const real *)pass->basis->LENS_IN_REALS.to_pixel;
  lanes along_x[LENS_FIELDS][LENS_ORDER * ROW_VECTORS];
  struct batch batch;
  memset(batch.sums, 0, STRIP_VECTORS * sizeof *batch.sums);
  for (int field = 0; leaves->size && field < LENS_FIELDS; field++)
    for (int j = 0; lens_has_field(pass->wants, field) && j < LENS_ORDER; j += STRIP_ROWS)
      combine_rows(tile_values(leaves, column, row, field) + j * LENS_ORDER, LENS_ORDER, 1,
                   (const lanes *)to_pixel, &along_x[field][j * ROW_VECTORS], 1);
  for (int i = 0; i < STRIP_VECTORS; i++)
    batch.x[i] = load_coordinate(pass->x + column * LENS_LEAF + i % ROW_VECTORS * FW_LANES);

  for (int strip = 0; strip < LENS_LEAF; strip += STRIP_ROWS) {
    const int64_t first_row = row * LENS_LEAF + strip;
    if (first_row >= pass->first_row + pass->rows)
      break;
    if (!leaves->size)
      memset(batch.sums, 0, STRIP_VECTORS * sizeof *batch.sums);
    for (int field = 0; leaves->size && field < LENS_FIELDS; field++)
      if (lens_has_field(pass->wants, field))
        combine_rows(to_pixel + strip, 1, LENS_LEAF, along_x[field], (lanes *)batch.sums + field,
                     LENS_FIELDS);
    for (int i = 0; i < STRIP_VECTORS; i++)
      batch.y[i] = lens_coordinate_of(pass->y[first_row + i / ROW_VECTORS] - (double_lanes){0});
    add_to_strip(pass, tile_mask(pass, leaves, column, row), &batch);
    store_strip(pass, screen, &batch, column * LENS_LEAF, first_row);
  }
  lanes_end_streaming();
}

static fw_status fill_pixels(struct fw_stream *stream, const struct lens_pass *pass,
                             const struct lens_level *leaves, const struct lens_screen *screen) {
  const int64_t across = fw_divide_up(pass->grid.columns, LENS_LEAF),
                down = fw_divide_up(pass->rows, LENS_LEAF);
#pragma omp parallel for schedule(dynamic, leaves->size ? 8 : 1)
  for (int64_t leaf = 0; leaf < across * down; leaf++)
    fill_leaf(pass, leaves, screen, leaf % across, pass->first_row / LENS_LEAF + leaf / across);
  return FW_OK;
}

#if FW_BITS == 64

static void redo_block(const struct lens_pass *pass, const int64_t *keys, int count) {
  double x[LENS_POINT_BLOCK], y[LENS_POINT_BLOCK];
  int64_t indices[LENS_POINT_BLOCK];
  for (int i = 0; i < LENS_POINT_BLOCK; i++) {
    int64_t column = 0, row = 0;
    lens_key_pixel(&pass->grid, keys[fw_min(i, count - 1)], &column, &row);
    x[i] = pass->x[column];
    y[i] = pass->y[row];
    indices[i] = (row - pass->first_row) * pass->grid.columns + column;
  }
  struct batch batch;
  load_batch(&batch, x, y, LIST_VECTORS);
  for (const struct lens_term *term = pass->terms; term < pass->terms + pass->term_count; term++)
    add_term(term, pass->wants, (int)fw_divide_up(count, FW_LANES), &batch);
  for (int i = 0; i < count; i++) {
    struct lens_sum one;
    for (int field = 0; field < LENS_FIELDS; field++)
      one.field[field] = lanes_of(batch.sums[i / FW_LANES].field[field][i % FW_LANES]);
    lens_store(&one, &pass->outputs, lanes_of(1), LENS_DEFLECTION | LENS_HESSIAN, indices[i], 1);
  }
}

static fw_status redo_pixels(struct fw_stream *stream, const struct lens_pass *pass,
                             const struct lens_pixel_list *list) {
  const int64_t count = list->count_on_device ? *list->count_on_device : list->count;
#pragma omp parallel for schedule(dynamic)
  for (int64_t first = 0; first < count; first += LENS_POINT_BLOCK)
    redo_block(pass, list->keys + first, (int)fw_min(LENS_POINT_BLOCK, count - first));
  if (list->tally)
    *list->tally = (double)count;
  return FW_OK;
}

static void fill_point_block(const struct lens_point_list *list, int wants, int64_t first) {
  const int vectors = (int)fw_divide_up(fw_min(LENS_POINT_BLOCK, list->count - first), FW_LANES);
  const double *nearness = list->nearness + first;
  struct batch plane;
  struct lens_sum sums[LIST_VECTORS] = {0};
  load_batch(&plane, list->x + first, list->y + first, vectors);
  for (const struct lens_term *term = list->terms; term < list->terms + list->term_count; term++) {
    add_term(term, wants, vectors, &plane);
    for (int i = 0; term->ends_plane && i < vectors; i++)
      lens_move_plane(&plane.sums[i], lens_term_ratio(term, lanes_load(nearness + i * FW_LANES)), &sums[i]);
  }
  for (int i = 0; i < vectors; i++)
    lens_store(&sums[i], &list->outputs,
               1 / lens_term_ratio(list->terms, lanes_load(nearness + i * FW_LANES)), LENS_EVERYTHING,
               first + i * FW_LANES, (int)fw_min(FW_LANES, list->count - first - i * FW_LANES));
  lanes_end_streaming();
}

static fw_status fill_points(struct fw_stream *stream, const struct lens_point_list *list) {
  int wants = 0;
  for (int quantity = 0; quantity < LENS_QUANTITIES; quantity++)
    wants |= list->outputs.to[quantity] ? lens_quantity_wants(quantity) : 0;
#pragma omp parallel for schedule(dynamic)
  for (int64_t first = 0; first < list->count; first += LENS_POINT_BLOCK)
    fill_point_block(list, wants, first);
  return FW_OK;
}

FW_DEFINE_KERNELS(lens_kernels) = {refine, fill_pixels, redo_pixels, fill_points};
#else
FW_DEFINE_KERNELS(lens_kernels) = {refine, fill_pixels};
#endif
