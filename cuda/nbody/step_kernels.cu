#include "cuda/nbody/few_bodies.cuh"
#include "cuda/nbody/pair_sums.cuh"

// A block moves a group of bodies, and a warp one of its axes.
static __global__ void move_groups(const __grid_constant__ nbody_arrays arrays,
                                   const __grid_constant__ nbody_stage stage, bool takes_sums) {

  const int64_t body = arrays.own.first + blockIdx.x * NBODY_GROUP + threadIdx.x;
  const int axis = threadIdx.y;
  if (body >= arrays.count)
    return;
  const double mass = arrays.mass[body];
  nbody_coordinate c = nbody_load_coordinate(&arrays, nbody_at(body, axis, 3));
  if (takes_sums)
    c.acceleration = nbody_take_sum(nbody_sum_of(arrays.sums, body, axis));
  real *sources = (real *)arrays.sources;
  sources[nbody_at(body, axis, NBODY_STEP_ROWS)] = (real)nbody_take_stage(&stage, takes_sums, &c);
  if (axis == 0)
    sources[nbody_at(body, NBODY_MASS_ROW, NBODY_STEP_ROWS)] = (real)mass;
  nbody_store_coordinate(&arrays, nbody_at(body, axis, 3), c);
}

static fw_status move(fw_stream *stream, const nbody_arrays *arrays, const nbody_stage *stage,
                      bool takes_sums) {
  if (arrays->own.count > 0)
    move_groups<<<fw_divide_up(arrays->own.count, NBODY_GROUP), dim3(NBODY_GROUP, 3), 0, FW_QUEUE(stream)>>>(
        *arrays, *stage, takes_sums);
  return FW_LAUNCHED();
}

// Targets a lane. Wide tiles waste least in the loop, and narrow ones share few bodies out more evenly.
enum { WIDE = FW_BY_PRECISION(16, 8), NARROW = 4 };

// The time of the busiest multiprocessor; a turn costs about half a pair beside its pairs.
template <int HELD> static double cost_of(const nbody_arrays *arrays) {
  return (double)fw_divide_up(ring_for<HELD>(arrays).parts, arrays->multiprocessors) * (HELD + 0.5);
}

static fw_status sum_pairs(fw_stream *stream, const nbody_arrays *arrays, nbody_pairs pairs) {
  if (arrays->own.count == 0)
    return FW_OK;
  if (!nbody_is_plain(arrays->law))
    return launch_runs<NARROW, false, 3, 1>(stream, arrays, pairs);
  if (cost_of<NARROW>(arrays) < cost_of<WIDE>(arrays))
    return launch_runs<NARROW, true, 4, 4>(stream, arrays, pairs);
  // With fewer registers the loop is quicker in single precision, but three blocks share out less evenly.
  if (ring_for<WIDE>(arrays).parts >= 48 * arrays->multiprocessors)
    return launch_runs<WIDE, true, FW_BY_PRECISION(3, 2), FW_BY_PRECISION(4, 2)>(stream, arrays, pairs);
  return launch_runs<WIDE, true, 2, 2>(stream, arrays, pairs);
}

// A thread takes one body against this many massive ones.
enum { PULLS_A_THREAD = 256 };

template <bool IS_PLAIN>
static __global__ void __launch_bounds__(PAIR_THREADS)
    pull_bodies(const __grid_constant__ nbody_arrays arrays) {
  const int64_t body = arrays.own.first + blockIdx.x * PAIR_THREADS + threadIdx.x;
  const int passed = blockIdx.y * PULLS_A_THREAD;
  if (body >= arrays.count)
    return;
  const real *sources = (const real *)arrays.sources;
  const nbody_vector sum =
      nbody_pull_of(nbody_force_of(arrays.law, IS_PLAIN), sources, arrays.massive.first + passed,
                    min(PULLS_A_THREAD, (int)arrays.massive.count - passed),
                    nbody_load(sources + nbody_at(body, 0, NBODY_STEP_ROWS)));
  add_to_body(arrays.sums, body, nbody_gain(IS_PLAIN), sum);
}

static fw_status sum_pulls(fw_stream *stream, const nbody_arrays *arrays) {
  const dim3 blocks(fw_divide_up(arrays->own.count, PAIR_THREADS),
                    fw_divide_up(arrays->massive.count, PULLS_A_THREAD));
  const auto kernel = nbody_is_plain(arrays->law) ? pull_bodies<true> : pull_bodies<false>;
  if (arrays->own.count > 0)
    kernel<<<blocks, PAIR_THREADS, 0, FW_QUEUE(stream)>>>(*arrays);
  return FW_LAUNCHED();
}

static fw_status run_steps(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                           int steps) {
  if (!nbody_is_plain(arrays->law))
    return launch_few<false, 1>(stream, arrays, scheme, steps);
  if (arrays->count <= FEW_THREADS)
    return launch_few<true, 1>(stream, arrays, scheme, steps);
  // A block that has a multiprocessor to itself has nothing else to do while it waits.
  if (arrays->count > 4 * FEW_THREADS && arrays->count <= WARP_VECTORS * arrays->multiprocessors)
    return launch_few<true, FW_BY_PRECISION(8, 4)>(stream, arrays, scheme, steps);
  return launch_few<true, FW_BY_PRECISION(4, 2)>(stream, arrays, scheme, steps);
}

FW_DEFINE_KERNELS(nbody_step_kernels) = {move, sum_pairs, sum_pulls, run_steps};
