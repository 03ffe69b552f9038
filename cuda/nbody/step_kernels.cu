#include "cuda/nbody/few_bodies.cuh"
#include "cuda/nbody/pair_sums.cuh"
#include "cuda/nbody/test_particles.cuh"

// A block moves a group of bodies, and a warp one of its axes.
static __global__ void move_groups(const __grid_constant__ nbody_arrays arrays,
                                   const __grid_constant__ nbody_stage stage, bool takes_sums) {
  const int64_t body = arrays.own.first + blockIdx.x * NBODY_GROUP + threadIdx.x;
  const int axis = threadIdx.y;
  fw_await_earlier_kernels();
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
  if (arrays->own.count == 0)
    return FW_OK;
  return fw_launch_early(move_groups, fw_divide_up(arrays->own.count, NBODY_GROUP), dim3(NBODY_GROUP, 3), 0,
                         stream, *arrays, *stage, takes_sums);
}

template <nbody_form LAW> struct pulls {
  static constexpr nbody_form FORM = LAW;
  enum { ROWS = 3, LEVELS = NBODY_LEVELS };

  FW_KERNEL_INLINE nbody_point load(const nbody_arrays &arrays, int body) {
    return nbody_load_point((const real *)arrays.sources + nbody_at(body, 0, NBODY_STEP_ROWS));
  }

  FW_KERNEL_INLINE void add_pair(nbody_force force, nbody_point target, nbody_point source, bool is_itself,
                                 real *on_target, real *on_source) {
    const nbody_vector d = nbody_minus(source.position, target.position);
    nbody_pull_both(d, nbody_strength(force, d), target.mass, source.mass, (nbody_vector *)on_target,
                    (nbody_vector *)on_source);
  }

  FW_KERNEL_INLINE double gain() {
    return nbody_strength_gain(FORM);
  }
};

// Targets a lane. Wide tiles waste least in the loop, and narrow ones share few bodies out more evenly.
enum { WIDE = FW_BY_PRECISION(16, 8), NARROW = 4 };

// The time of the busiest multiprocessor; a turn costs about half a pair beside its pairs.
template <int HELD> static double cost_of(const nbody_arrays *arrays) {
  return (double)fw_divide_up(ring_for<HELD>(arrays).parts, arrays->multiprocessors) * (HELD + 0.5);
}

template <nbody_form FORM>
static fw_status launch_pulls(fw_stream *stream, const nbody_arrays *arrays, nbody_pairs pairs) {
  if constexpr (FORM != NBODY_NEWTON)
    return launch_runs<pulls<FORM>, NARROW, FW_BY_PRECISION(4, 3), FW_BY_PRECISION(4, 2)>(stream, arrays,
                                                                                          pairs);
  else if (cost_of<NARROW>(arrays) < cost_of<WIDE>(arrays))
    return launch_runs<pulls<FORM>, NARROW, 4, 4>(stream, arrays, pairs);
  // With fewer registers the loop is quicker in single precision, but three blocks share out less evenly.
  else if (ring_for<WIDE>(arrays).parts >= 48 * arrays->multiprocessors)
    return launch_runs<pulls<FORM>, WIDE, FW_BY_PRECISION(3, 2), FW_BY_PRECISION(4, 2)>(stream, arrays,
                                                                                        pairs);
  else
    return launch_runs<pulls<FORM>, WIDE, 2, 2>(stream, arrays, pairs);
}

static fw_status sum_pairs(fw_stream *stream, const nbody_arrays *arrays, nbody_pairs pairs) {
  NBODY_BY_FORCE(arrays->law, return launch_pulls<FORM>(stream, arrays, pairs));
}

// A thread takes one body against this many massive ones.
enum { PULLS_A_THREAD = 256 };

template <nbody_form FORM>
static __global__ void __launch_bounds__(PAIR_THREADS)
    pull_bodies(const __grid_constant__ nbody_arrays arrays) {
  const int64_t body = arrays.own.first + blockIdx.x * PAIR_THREADS + threadIdx.x;
  const int passed = blockIdx.y * PULLS_A_THREAD;
  if (body >= arrays.count)
    return;
  const real *sources = (const real *)arrays.sources;
  const nbody_force force = nbody_force_of(arrays.law, FORM);
  const nbody_vector target = nbody_load(sources + nbody_at(body, 0, NBODY_STEP_ROWS));
  nbody_vector sum = {};
  for (int i = passed; i < min(passed + PULLS_A_THREAD, (int)arrays.massive); i++)
    nbody_pull(force, target, nbody_spread_point(sources + nbody_at(i, 0, NBODY_STEP_ROWS)), &sum);
  add_to_body<pulls<FORM>>(arrays.sums, body, 0, sum.x);
  add_to_body<pulls<FORM>>(arrays.sums, body, 1, sum.y);
  add_to_body<pulls<FORM>>(arrays.sums, body, 2, sum.z);
}

static fw_status sum_pulls(fw_stream *stream, const nbody_arrays *arrays) {
  const dim3 blocks(fw_divide_up(arrays->own.count, PAIR_THREADS),
                    fw_divide_up(arrays->massive, PULLS_A_THREAD));
  if (arrays->own.count > 0)
    NBODY_BY_FORCE(arrays->law, pull_bodies<FORM><<<blocks, PAIR_THREADS, 0, FW_QUEUE(stream)>>>(*arrays));
  return FW_LAUNCHED();
}

template <nbody_form FORM>
static fw_status launch_steps(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                              int steps) {
  if constexpr (FORM != NBODY_NEWTON)
    return launch_few<FORM, FW_BY_PRECISION(2, 1)>(stream, arrays, scheme, steps);
  else if (arrays->count <= FEW_THREADS)
    return launch_few<FORM, 1>(stream, arrays, scheme, steps);
  // A block that has a multiprocessor to itself has nothing else to do while it waits.
  else if (arrays->count > 4 * FEW_THREADS && arrays->count <= WARP_VECTORS * arrays->multiprocessors)
    return launch_few<FORM, FW_BY_PRECISION(8, 4)>(stream, arrays, scheme, steps);
  else
    return launch_few<FORM, FW_BY_PRECISION(4, 2)>(stream, arrays, scheme, steps);
}

static fw_status run_steps(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                           int steps) {
  NBODY_BY_FORCE(arrays->law, return launch_steps<FORM>(stream, arrays, scheme, steps));
}

static fw_status run_particles(fw_stream *stream, const nbody_arrays *arrays, const nbody_scheme *scheme,
                               int steps) {
  NBODY_BY_FORCE(arrays->law, return launch_batches<FORM>(stream, arrays, scheme, steps));
}

FW_DEFINE_KERNELS(nbody_step_kernels) = {move, sum_pairs, sum_pulls, run_steps, run_particles};
