// A band's pixels, from the tree's leaves or by the direct sum. A block takes 32 x 32 pixels of one model: a
// lane for each column, and a warp for as many rows as leave the sums in registers.
#pragma once

#include "cuda/lens/tile_memory.cuh"

template <int WANTS>
constexpr int direct_rows = WANTS == LENS_DEFLECTION ? FW_BY_PRECISION(16, 8)
                            : WANTS &LENS_HESSIAN    ? FW_BY_PRECISION(4, 2)
                                                     : 4;
template <int WANTS> constexpr int direct_threads = LENS_LEAF_PIXELS / direct_rows<WANTS>;
enum { SHARED_TERMS = 32 };
enum { LEAF_ROWS = 4, LEAF_THREADS = LENS_LEAF_PIXELS / LEAF_ROWS };

// This thread's pixels.
template <int WANTS> struct pixel_column {
  static constexpr bool can_screen = FW_BITS == 32 && WANTS == (LENS_DEFLECTION | LENS_HESSIAN);
  int64_t column, first_row;

  __device__ pixel_column(const lens_pass &pass, int rows)
      : column((int64_t)blockIdx.x * LENS_LEAF + threadIdx.x % 32),
        first_row(pass.first_row + blockIdx.y * LENS_LEAF + threadIdx.x / 32 * rows) {}

  __device__ lens_keys patches(const lens_pass &pass, const lens_screen &screen, int rows) const {
    return can_screen ? lens_keys_within(screen.patches, lens_pixel_key(&pass.grid, column, first_row),
                                         rows * LENS_LEAF)
                      : lens_keys{};
  }

  __device__ void store(const lens_pass &pass, const lens_screen &screen, lens_keys own_patches, int r,
                        const lens_sum &sum) const {
    const int64_t row = first_row + r - pass.first_row,
                  key = lens_pixel_key(&pass.grid, column, first_row + r);
    if (column >= pass.grid.columns || row >= pass.rows ||
        (can_screen && lens_keys_within(own_patches, key, 1).count))
      return;
    if (can_screen && screen.suspects && lens_is_suspect(&sum, &screen))
      screen.suspects[atomicAdd(screen.suspect_count, 1)] = key;
    lens_store(&sum, &pass.outputs, 1, WANTS,
               blockIdx.z * pass.outputs_step + row * pass.grid.columns + column, 1);
  }
};

// A row's offset from a centre is the same for all its pixels, so the lanes share those of a few terms. Each
// has the `y` of row lane % ROWS.
template <int ROWS>
static __device__ __forceinline__ void share_offsets(const lens_term *terms, int count, lens_coordinate y,
                                                     real (*offsets)[ROWS]) {
  const int lane = threadIdx.x % 32;
  __syncwarp();
#pragma unroll
  for (int first = 0; first < SHARED_TERMS; first += 32 / ROWS) {
    const int term = first + lane / ROWS;
    const lens_constants *c = &terms[min(term, count - 1)].LENS_IN_REALS;
    offsets[term][lane % ROWS] = lens_offset(y, c->y, c->y_rest);
  }
  __syncwarp();
}

template <int WANTS>
static __global__ __launch_bounds__(direct_threads<WANTS>, 512 / direct_threads<WANTS>) void sum_directly(
    GRID_CONSTANT lens_pass pass, GRID_CONSTANT lens_screen screen) {
  constexpr int ROWS = direct_rows<WANTS>;
  const pixel_column<WANTS> mine(pass, ROWS);
  const lens_coordinate x = lens_coordinate_of(pass.x[mine.column]);
  const lens_coordinate y = lens_coordinate_of(pass.y[mine.first_row + threadIdx.x % ROWS]);
  __shared__ __align__(16) real all_offsets[LENS_LEAF / ROWS][SHARED_TERMS][ROWS];
  real(*offsets)[ROWS] = all_offsets[threadIdx.x / 32];
  lens_sum sums[ROWS] = {};
  for (const lens_term *terms = terms_of(pass, blockIdx.z), *end = terms + pass.term_count; terms < end;) {
    const int count = min(terms->run, SHARED_TERMS);
    share_offsets(terms, count, y, offsets);
#define ADD(add)                                                                                             \
  for (int term = 0; term < count; term++) {                                                                 \
    const lens_constants *c = &terms[term].LENS_IN_REALS;                                                    \
    FW_UNROLL                                                                                                \
    for (int r = 0; r < ROWS; r++)                                                                           \
      add(c, lens_offset(x, c->x, c->x_rest), offsets[term][r], WANTS, &sums[r]);                            \
  }
    LENS_BY_SHAPE(terms->shape, ADD)
#undef ADD
    terms += count;
  }
  const lens_keys patches = mine.patches(pass, screen, ROWS);
#pragma unroll
  for (int r = 0; r < ROWS; r++)
    mine.store(pass, screen, patches, r, sums[r]);
}

template <int WANTS>
static __device__ __forceinline__ void interpolate_leaf(const lens_pass &pass, const lens_level &leaves,
                                                        int64_t index, lens_sum *sums) {
  constexpr int ROWS = LEAF_ROWS, WARPS = LENS_LEAF / ROWS;
  __shared__ __align__(16) real values[LENS_FIELDS][LENS_NODES], along_x[LENS_FIELDS][LENS_ORDER][LENS_LEAF];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const auto &to_pixel = pass.basis->LENS_IN_REALS.to_pixel;
  fetch_tile<WANTS>(leaves, index, values);
  real weights[LENS_ORDER];
#pragma unroll
  for (int k = 0; k < LENS_ORDER; k++)
    weights[k] = to_pixel[k][lane];
  wait_for_tile();
#pragma unroll 3
  for (int line = warp; line < LENS_FIELDS * LENS_ORDER; line += WARPS) {
    const int field = line / LENS_ORDER, j = line % LENS_ORDER;
    if (!lens_has_field(WANTS, field))
      continue;
    real total = 0;
#pragma unroll
    for (int k = 0; k < LENS_ORDER; k++)
      total += weights[k] * values[field][j * LENS_ORDER + k];
    along_x[field][j][lane] = total;
  }
  __syncthreads();
#pragma unroll 4
  for (int k = 0; k < LENS_ORDER; k++)
#pragma unroll
    for (int field = 0; field < LENS_FIELDS; field++)
#pragma unroll
      for (int r = 0; r < ROWS; r++)
        if (lens_has_field(WANTS, field))
          sums[r].field[field] += to_pixel[k][warp * ROWS + r] * along_x[field][k][lane];
}

// The lanes fetch 32 words of the mask at once, and most of those are empty.
static __device__ __forceinline__ uint32_t fetch_mask_word(const uint32_t *near, int first, int words) {
  return first + threadIdx.x % 32 < words ? near[first + threadIdx.x % 32] : 0;
}

template <int WANTS>
static __global__ __launch_bounds__(LEAF_THREADS, FW_BY_PRECISION(3, 2)) void fill_leaves(
    GRID_CONSTANT lens_pass pass, GRID_CONSTANT lens_level leaves, GRID_CONSTANT lens_screen screen) {
  const pixel_column<WANTS> mine(pass, LEAF_ROWS);
  const int64_t index = tile_index(leaves, blockIdx.z, blockIdx.x, leaves.first_row + blockIdx.y);
  const int words = lens_mask_words(pass.term_count);
  const uint32_t *near = leaves.near + index * words, first_word = fetch_mask_word(near, 0, words);
  lens_sum sums[LEAF_ROWS] = {};
  interpolate_leaf<WANTS>(pass, leaves, index, sums);
  const lens_keys patches = mine.patches(pass, screen, LEAF_ROWS);

  // Near halos are few, so it pays to take one row at a time, which needs fewer registers. The rows pass
  // through sums[0].
#pragma unroll 1
  for (int r = 0; r < LEAF_ROWS; r++) {
    for (int first = 0; first < words; first += 32) {
      const uint32_t my_word = first ? fetch_mask_word(near, first, words) : first_word;
      for (uint32_t filled = __ballot_sync(~0U, my_word); filled; filled &= filled - 1) {
        const lens_coordinate x = lens_coordinate_of(pass.x[mine.column]),
                              y = lens_coordinate_of(pass.y[mine.first_row + r]);
        const int word = __ffs(filled) - 1;
        for (uint32_t bits = __shfl_sync(~0U, my_word, word); bits; bits &= bits - 1)
          lens_add_term(&terms_of(pass, blockIdx.z)[32 * (first + word) + __ffs(bits) - 1], &x, &y, 1, WANTS,
                        sums);
      }
    }
    mine.store(pass, screen, patches, r, sums[0]);
#pragma unroll
    for (int later = 1; later < LEAF_ROWS; later++)
      sums[later - 1] = sums[later];
  }
}

static fw_status fill_pixels(fw_stream *stream, const lens_pass *pass, const lens_level *leaves,
                             const lens_screen *screen) {
  const dim3 tiles(fw_divide_up(pass->grid.columns, LENS_LEAF), fw_divide_up(pass->rows, LENS_LEAF),
                   1 + pass->further_models);
#define CASE(wants)                                                                                          \
  case wants:                                                                                                \
    if (leaves->size)                                                                                        \
      fill_leaves<wants><<<tiles, LEAF_THREADS, 0, FW_QUEUE(stream)>>>(*pass, *leaves, *screen);             \
    else                                                                                                     \
      sum_directly<wants><<<tiles, direct_threads<wants>, 0, FW_QUEUE(stream)>>>(*pass, *screen);            \
    break;
  switch (pass->wants) { LENS_EACH_WANTS(CASE) }
#undef CASE
  return FW_LAUNCHED();
}
