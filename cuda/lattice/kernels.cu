#include "cuda/lattice/loops.cuh"
#include "lattice/scalars.h"

#if FW_BITS == 64
enum { FOLD_THREADS = 256 };

// Leaves the sums of this block's group in the first LATTICE_SUMS of `totals`, for all its threads to see.
static __device__ void fold_group(const double *rows, int count, double *totals) {
  const double *group = rows + (int64_t)blockIdx.x * count * LATTICE_SUMS;
  double total = 0;
#pragma unroll 8
  for (int i = threadIdx.x; i < count * LATTICE_SUMS; i += FOLD_THREADS)
    total += group[i];
  totals[threadIdx.x] = total;
  __syncthreads();
  for (int half = FOLD_THREADS / 2; half >= LATTICE_SUMS; half /= 2) {
    if (threadIdx.x < half)
      totals[threadIdx.x] += totals[threadIdx.x + half];
    __syncthreads();
  }
}

static __global__ void fold_kernel(const double *rows, int count, double *sums) {
  __shared__ double totals[FOLD_THREADS];
  fw_await_earlier_kernels();
  fold_group(rows, count, totals);
  if (threadIdx.x < LATTICE_SUMS)
    sums[(int64_t)blockIdx.x * LATTICE_SUMS + threadIdx.x] = totals[threadIdx.x];
}

static __global__ void step_kernel(const double *rows, int count, lattice_step which,
                                   lattice_scalars *scalars) {
  __shared__ double totals[FOLD_THREADS];
  fw_await_earlier_kernels();
  fold_group(rows, count, totals);
  if (threadIdx.x == 0)
    take_scalar_step(&scalars[blockIdx.x], totals, which);
}

static fw_status fold(fw_stream *stream, const double *rows, int groups, int count, double *sums) {
  return fw_launch_early(fold_kernel, groups, FOLD_THREADS, 0, stream, rows, count, sums);
}

static fw_status step(fw_stream *stream, const double *rows, int batch, int count, lattice_step which,
                      lattice_scalars *scalars) {
  return fw_launch_early(step_kernel, batch, FOLD_THREADS, 0, stream, rows, count, which, scalars);
}
#endif

#include "lattice/tables.h"
