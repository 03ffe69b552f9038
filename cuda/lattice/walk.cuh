// The GPU's loop over sites. A warp takes one tile for one member of the batch. Members follow each other
// closely, so that they share their links in the cache.
//
// The grid runs through all t for one band of z before it takes the next. A band is thin enough that a slice
// of it is still in the cache when the next slice but one needs it.
//
// A lattice that fits in the cache waits for that cache instead. Without a batch, the warps of a block then
// take the same tile of a square of planes in z and t, which have more neighbours in common than those in a
// row.
#pragma once

#include "core/counts.h"
#include "cuda/core/early_launch.cuh"
#include "lattice/spinors.h"

enum { THREADS = 128, WARPS = THREADS / LATTICE_WARP, BAND_SLICE_BYTES = 10 << 20, THINNEST_BAND = 4 };
enum { CACHE_BYTES = 50 << 20 };
static const unsigned whole_warp = 0xffffffff;

// Division by a multiplication, exact while number x divisor < 2^31.
struct divisor {
  unsigned value, multiplier;
};

static divisor divisor_of(int value) {
  return {(unsigned)value, (unsigned)fw_divide_up((int64_t)1 << 31, value)};
}

static __device__ __forceinline__ int quotient(unsigned number, divisor by) {
  return __umulhi(2 * number, by.multiplier);
}

struct walk {
  lattice_launch launch;
  divisor batch, plane_tiles, row_sites;
  int band_planes;
  int square; // 1 or 0
};

static walk plan_walk(const lattice_launch *launch, dim3 *grid) {
  const lattice_layout *layout = &launch->layout;
  const lattice_region region = launch->region;
  const int spinors = launch->parity == LATTICE_BOTH_PARITIES ? 0 : 2 * launch->batch;
  const int64_t plane_bytes =
      lattice_plane_bytes(layout, 8 * LATTICE_LINK_REALS + spinors * SPINOR_STORED_REALS);
  const int square =
      launch->batch == 1 && region.z_count % 2 == 0 && region.t_count % 2 == 0 &&
      lattice_plane_bytes(layout, 8 * LATTICE_LINK_REALS) * region.z_count * region.t_count <= CACHE_BYTES;
  const int bands =
      square ? 1 : fw_divide_up(region.z_count, fw_max(BAND_SLICE_BYTES / plane_bytes, THINNEST_BAND));
  const int band_planes = fw_divide_up(region.z_count, bands);
  const int band_warps = band_planes * layout->plane_parts * launch->batch;
  *grid = dim3(fw_divide_up(band_warps << square, WARPS), region.t_count >> square, bands);
  return {*launch,
          divisor_of(launch->batch),
          divisor_of(layout->plane_parts),
          divisor_of(layout->stored[LATTICE_X] / 2),
          band_planes,
          square};
}

struct visit {
  struct site site;
  int tile;
  bool has_tile, has_site;
};

static __device__ __forceinline__ visit find_visit(const walk &walk) {
  const lattice_launch &launch = walk.launch;
  const uint3 block = launch.is_backward ? uint3{gridDim.x - 1 - blockIdx.x, gridDim.y - 1 - blockIdx.y,
                                                 gridDim.z - 1 - blockIdx.z}
                                         : blockIdx;
  const int in_block = threadIdx.x / LATTICE_WARP, warp = walk.square ? block.x : block.x * WARPS + in_block;
  const int tile_in_band = quotient(warp, walk.batch), first_plane = quotient(tile_in_band, walk.plane_tiles);
  const int tile = tile_in_band - first_plane * walk.plane_tiles.value;
  const int plane = (first_plane << walk.square) + (in_block & walk.square);
  const int z = block.z * walk.band_planes + plane,
            t = (block.y << walk.square) + (in_block / 2 & walk.square);
  const int number = tile * LATTICE_WARP + threadIdx.x % LATTICE_WARP;
  const bool has_tile = plane < walk.band_planes && z < launch.region.z_count;
  return {site_in_plane(&launch, number, quotient(number, walk.row_sites),
                        launch.region.z + z * launch.region.z_step,
                        launch.region.t + t * launch.region.t_step, warp - tile_in_band * walk.batch.value),
          tile, has_tile, number < launch.layout.plane_sites};
}

// Each round halves the sums that a thread carries, so that eight take nine shuffles.
static __device__ __forceinline__ void leave_partials(const lattice_launch &launch, const visit &visit,
                                                      const real *sums) {
  const int lane = threadIdx.x % LATTICE_WARP, lanes_a_sum = LATTICE_WARP / LATTICE_SUMS;
  double carried[LATTICE_SUMS];
  FW_UNROLL
  for (int k = 0; k < LATTICE_SUMS; k++)
    carried[k] = sums[k];
  FW_UNROLL
  for (int half = LATTICE_SUMS / 2; half > 0; half /= 2) {
    const bool is_upper = lane & half * lanes_a_sum;
    FW_UNROLL
    for (int k = 0; k < half; k++) {
      const double lower = carried[k], upper = carried[k + half];
      carried[k] = (is_upper ? upper : lower) +
                   __shfl_xor_sync(whole_warp, is_upper ? lower : upper, half * lanes_a_sum);
    }
  }
  FW_UNROLL
  for (int distance = lanes_a_sum / 2; distance > 0; distance /= 2)
    carried[0] += __shfl_xor_sync(whole_warp, carried[0], distance);
  const int64_t row =
      lattice_partials_of_plane(&launch.layout, visit.site.member, visit.site.z, visit.site.t) + visit.tile;
  if (lane % lanes_a_sum == 0)
    launch.partials[row * LATTICE_SUMS + lane / lanes_a_sum] = carried[0];
}

#define LATTICE_KERNEL(name, operands_type, has_sums, single_blocks, double_blocks)                          \
  static __global__ void __launch_bounds__(THREADS, FW_BY_PRECISION(single_blocks, double_blocks))           \
      name##_kernel(const __grid_constant__ walk walk, const __grid_constant__ operands_type operands) {     \
    const visit visit = find_visit(walk);                                                                    \
    fw_await_earlier_kernels();                                                                              \
    if (!visit.has_tile)                                                                                     \
      return;                                                                                                \
    real sums[LATTICE_SUMS] = {};                                                                            \
    if (visit.has_site)                                                                                      \
      name##_at(&visit.site, &operands, sums);                                                               \
    if (has_sums && walk.launch.partials)                                                                    \
      leave_partials(walk.launch, visit, sums);                                                              \
  }                                                                                                          \
  static fw_status name##_over_sites(const lattice_launch *launch, const void *operands) {                   \
    dim3 grid;                                                                                               \
    const walk walk = plan_walk(launch, &grid);                                                              \
    return fw_launch_early(name##_kernel, grid, THREADS, 0, launch->stream, walk,                            \
                           *(const operands_type *)operands);                                                \
  }
