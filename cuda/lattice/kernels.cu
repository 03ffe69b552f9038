#include "cuda/lattice/walk.cuh"
#include "lattice/scalars.h"

#if FW_BITS == 64
enum { FOLD_THREADS = 256, STEP_THREADS = 1024 };

// Gives the sums of this block's group to its first LATTICE_SUMS threads.
template <int threads> static __device__ double fold_group(const double *rows, int count) {
  __shared__ double of_warps[threads / LATTICE_WARP][LATTICE_SUMS];
  const double *group = rows + (int64_t)blockIdx.x * count * LATTICE_SUMS;
  double total = 0;
#pragma unroll 16
  for (int i = threadIdx.x; i < count * LATTICE_SUMS; i += threads)
    total += group[i];
  for (int distance = LATTICE_SUMS; distance < LATTICE_WARP; distance *= 2)
    total += __shfl_xor_sync(whole_warp, total, distance);
  if (threadIdx.x % LATTICE_WARP < LATTICE_SUMS)
    of_warps[threadIdx.x / LATTICE_WARP][threadIdx.x % LATTICE_WARP] = total;
  __syncthreads();
  for (int warp = 1; threadIdx.x < LATTICE_SUMS && warp < threads / LATTICE_WARP; warp++)
    total += of_warps[warp][threadIdx.x];
  return total;
}

static __global__ void fold_kernel(const double *rows, int count, double *sums) {
  fw_await_turn();
  const double total = fold_group<FOLD_THREADS>(rows, count);
  if (threadIdx.x < LATTICE_SUMS)
    sums[(int64_t)blockIdx.x * LATTICE_SUMS + threadIdx.x] = total;
}

static __global__ void __launch_bounds__(STEP_THREADS)
    step_kernel(const double *rows, int count, lattice_step which, lattice_scalars *scalars) {
  __shared__ double totals[LATTICE_SUMS];
  fw_await_turn();
  const double total = fold_group<STEP_THREADS>(rows, count);
  if (threadIdx.x < LATTICE_SUMS)
    totals[threadIdx.x] = total;
  __syncwarp();
  if (threadIdx.x == 0)
    take_scalar_step(&scalars[blockIdx.x], totals, which);
}

static fw_status fold(fw_stream *stream, const double *rows, int groups, int count, double *sums) {
  return fw_launch_early(fold_kernel, groups, FOLD_THREADS, 0, stream, rows, count, sums);
}

static fw_status step(fw_stream *stream, const double *rows, int batch, int count, lattice_step which,
                      lattice_scalars *scalars) {
  return fw_launch_early(step_kernel, batch, STEP_THREADS, 0, stream, rows, count, which, scalars);
}
#endif

#include "lattice/tables.h"
