// The arena is declared for C.
extern "C" {
#include "core/arena.h"
}

#define FDTD_AWAIT_EARLIER_STAGES fw_await_earlier_kernels

#include "cuda/fdtd/pass.cuh"
#include "fdtd/materials_stages.h"
#include "fdtd/point_stages.h"

#include <cub/block/block_reduce.cuh>
#include <type_traits>

enum { STAGE_THREADS = 128, ENERGY_THREADS = 1024 };

static __global__ void __launch_bounds__(ENERGY_THREADS)
    sum_plane_energy(const __grid_constant__ fdtd_layout layout, const void *state, double *sums) {
  using reduction = cub::BlockReduce<double, ENERGY_THREADS>;
  __shared__ reduction::TempStorage storage;
  const int z = layout.own_first[2] + blockIdx.x;
  const unsigned width = layout.size[0], cells = (layout.own_end[1] - layout.own_first[1]) * width;
  double sum = 0;
  for (int part = 0; part < layout.parts; part++)
    for (unsigned cell = threadIdx.x; cell < cells; cell += ENERGY_THREADS) {
      const int x = (int)(cell % width), y = layout.own_first[1] + (int)(cell / width);
      sum += fdtd_site_energy({&layout, {x, y, z}, part}, state);
    }
  sum = reduction(storage).Sum(sum);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

static fw_status sum_energy(fw_stream *stream, const fdtd_tiling *tiling, const fdtd_layout *layout,
                            const void *state, double *sums) {
  const int planes = layout->own_end[2] - layout->own_first[2];
  sum_plane_energy<<<planes, ENERGY_THREADS, 0, FW_QUEUE(stream)>>>(*layout, state, sums);
  return FW_LAUNCHED();
}

static int64_t fdtd_sampling_items(const fdtd_sampling *work) {
  return work->points;
}

static __device__ void fdtd_sample(const fdtd_sampling *work, int64_t item) {
  const fdtd_patch *patch = work->patches + work->patch_count - 1;
  while (patch->first_point > item)
    patch--;
  const int64_t row = (item - patch->first_point) / patch->count[0];
  const int point[3] = {(int)((item - patch->first_point) % patch->count[0]), (int)(row % patch->count[1]),
                        (int)(row / patch->count[1])};
  const fdtd_stencil stencil = fdtd_stencil_of(&work->layout, patch, point);
  for (int part = 0; part < work->layout.parts; part++) {
    const real *state = (const real *)work->state + part * work->layout.part;
    real sum = 0;
    FDTD_EACH (corner, 8)
      if (stencil.shares[corner] != 0)
        sum += stencil.shares[corner] * state[stencil.offsets[corner]];
    ((real *)work->values)[part * work->stride + item] = sum;
  }
}

#define DEFINE_STAGE(name, type)                                                                             \
  static __global__ void name##_items(const __grid_constant__ struct type work, int64_t items) {             \
    const int64_t item = (int64_t)blockIdx.x * STAGE_THREADS + threadIdx.x;                                  \
    fw_admit_next_kernel();                                                                                  \
    if (!std::is_same_v<struct type, fdtd_listed>)                                                           \
      fw_await_earlier_kernels();                                                                            \
    if (item < items)                                                                                        \
      fdtd_##name(&work, item);                                                                              \
  }                                                                                                          \
  static fw_status name(fw_stream *stream, const fdtd_tiling *tiling, const struct type *work) {             \
    const int64_t items = type##_items(work);                                                                \
    const dim3 blocks((unsigned)fw_divide_up(items, STAGE_THREADS));                                         \
    return items > 0 ? fw_launch_early(name##_items, blocks, STAGE_THREADS, 0, stream, *work, items)         \
                     : FW_OK;                                                                                \
  }
FDTD_STAGES(DEFINE_STAGE)
DEFINE_STAGE(sample, fdtd_sampling)

static fw_status run_kernels(const fdtd_tiling *tiling, fw_stream_work *work, void *context) {
  return work(context);
}

#define NAME_STAGE(name, type) name,
FW_DEFINE_KERNELS(fdtd_kernels) = {tile, run_kernels, pass, sample, sum_energy, FDTD_STAGES(NAME_STAGE)};
