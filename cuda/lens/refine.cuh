// One level of the tile tree from the level above.
#pragma once

#include "cuda/lens/tile_memory.cuh"

// A small tile is one block with a thread for each node. Large tiles are few and take many halos, so each
// is several blocks of 32 nodes, whose warps share the halos.
enum { SMALL_TILE_THREADS = 160, LARGE_TILE_THREADS = 256, LARGE_TILE_BLOCKS = 5, LARGE_TILE = 256 };

// Sorts the block's share of the candidates, one a thread, into the tile's mask and a list of the far ones.
// Of a large tile's blocks only one is given the mask.
static __device__ int list_far_terms(const lens_pass &pass, const lens_term *terms, lens_tile tile,
                                     const uint32_t *candidates, int first, uint32_t *near, int *list) {
  __shared__ uint32_t far_in_warp[LARGE_TILE_THREADS / 32];
  const int term = first + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const uint32_t word =
      term - lane < pass.term_count ? lens_mask_word(candidates, term / 32, pass.term_count) : 0;
  const bool is_far = (word >> lane & 1) && lens_is_far(&terms[term].reach, tile);
  const uint32_t far = __ballot_sync(~0U, is_far);
  if (lane == 0) {
    far_in_warp[warp] = far;
    if (term < pass.term_count && near)
      near[term / 32] = word & ~far;
  }
  __syncthreads();
  int before = __popc(far & ((1U << lane) - 1)), count = 0;
  for (int other = 0; other < blockDim.x / 32; other++) {
    before += other < warp ? __popc(far_in_warp[other]) : 0;
    count += __popc(far_in_warp[other]);
  }
  if (is_far)
    list[before] = term;
  __syncthreads();
  return count;
}

// One axis of the parent's polynomial at a child's node: `from` runs along that axis in steps of `step`.
template <int WANTS>
static __device__ __forceinline__ void add_inherited(const real (*from)[LENS_NODES], int first, int step,
                                                     const real (*weights)[LENS_ORDER], int node,
                                                     lens_sum &sum) {
#pragma unroll
  for (int k = 0; k < LENS_ORDER; k++) {
    const real weight = weights[k][node];
#pragma unroll
    for (int field = 0; field < LENS_FIELDS; field++)
      if (lens_has_field(WANTS, field))
        sum.field[field] += weight * from[field][first + k * step];
  }
}

template <int WANTS, int WIDTH>
static __device__ __forceinline__ void put_node(const lens_sum &sum, real (*to)[WIDTH], int node) {
#pragma unroll
  for (int field = 0; field < LENS_FIELDS; field++)
    if (lens_has_field(WANTS, field))
      to[field][node] = sum.field[field];
}

template <int WANTS>
static __global__ __launch_bounds__(LARGE_TILE_THREADS, 3) void refine_tiles(GRID_CONSTANT lens_pass pass,
                                                                             GRID_CONSTANT lens_level parent,
                                                                             GRID_CONSTANT lens_level level) {
  __shared__ __align__(16) real inherited[LENS_FIELDS][LENS_NODES], along_x[LENS_FIELDS][LENS_NODES];
  __shared__ real shares[LENS_FIELDS][LARGE_TILE_THREADS];
  __shared__ int far_terms[LARGE_TILE_THREADS];
  const int64_t column = blockIdx.x, row = level.first_row + blockIdx.y;
  const bool is_large = level.size >= LARGE_TILE;
  const int model = is_large ? blockIdx.z / LARGE_TILE_BLOCKS : blockIdx.z,
            part = is_large ? blockIdx.z % LARGE_TILE_BLOCKS : 0;
  const lens_term *terms = terms_of(pass, model);
  const int64_t index = tile_index(level, model, column, row),
                parent_index = tile_index(parent, model, column / 2, row / 2);
  const int words = lens_mask_words(pass.term_count);
  const int groups = is_large ? LARGE_TILE_THREADS / 32 : 1, group = is_large ? threadIdx.x / 32 : 0;
  const int node = is_large ? part * 32 + threadIdx.x % 32 : threadIdx.x;
  const int i = node % LENS_ORDER, j = node / LENS_ORDER % LENS_ORDER;
  if (parent.size)
    fetch_tile<WANTS>(parent, parent_index, inherited);

  const lens_tile tile = lens_tile_at(&pass.grid, level.size, column, row);
  const lens_coordinate x = lens_coordinate_of(tile.x + tile.half_x * pass.basis->nodes[i]);
  const lens_coordinate y = lens_coordinate_of(tile.y + tile.half_y * pass.basis->nodes[j]);
  lens_sum sum = {};
  for (int first = 0; first < pass.term_count; first += blockDim.x) {
    const int count =
        list_far_terms(pass, terms, tile, parent.size ? parent.near + parent_index * words : nullptr, first,
                       part ? nullptr : level.near + index * words, far_terms);
    for (int k = group; k < count; k += groups)
      lens_add_term(&terms[far_terms[k]], &x, &y, 1, WANTS, &sum);
  }
  if (is_large)
    put_node<WANTS>(sum, shares, threadIdx.x);

  const auto &to_child = pass.basis->LENS_IN_REALS.to_child;
  wait_for_tile();
  if (parent.size && threadIdx.x < LENS_NODES) {
    lens_sum partial = {};
    add_inherited<WANTS>(inherited, threadIdx.x / LENS_ORDER * LENS_ORDER, 1, to_child[column % 2],
                         threadIdx.x % LENS_ORDER, partial);
    put_node<WANTS>(partial, along_x, threadIdx.x);
  }
  __syncthreads();
  if (group != 0 || node >= LENS_NODES)
    return;
  lens_sum total = {};
  if (parent.size)
    add_inherited<WANTS>(along_x, i, LENS_ORDER, to_child[row % 2], j, total);
#pragma unroll
  for (int field = 0; field < LENS_FIELDS; field++) {
    for (int other = 1; other < groups && lens_has_field(WANTS, field); other++)
      sum.field[field] += shares[field][other * 32 + threadIdx.x];
    total.field[field] += sum.field[field];
  }
  put_node<WANTS>(total, (real(*)[LENS_NODES])level.values + index * LENS_FIELDS, node);
}

static fw_status refine(fw_stream *stream, const lens_pass *pass, const lens_level *parent,
                        const lens_level *level) {
  const bool is_large = level->size >= LARGE_TILE;
  const dim3 tiles(level->columns, level->rows,
                   (is_large ? LARGE_TILE_BLOCKS : 1) * (1 + pass->further_models));
  const int threads = is_large ? LARGE_TILE_THREADS : SMALL_TILE_THREADS;
#define CASE(wants)                                                                                          \
  case wants:                                                                                                \
    refine_tiles<wants><<<tiles, threads, 0, FW_QUEUE(stream)>>>(*pass, *parent, *level);                    \
    break;
  switch (pass->wants) { LENS_EACH_WANTS(CASE) }
#undef CASE
  return FW_LAUNCHED();
}
