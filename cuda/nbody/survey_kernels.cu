#include "cuda/nbody/pair_sums.cuh"

enum { THREADS = 256, TARGETS = 4, BODIES_A_BLOCK = THREADS / WARP * TARGETS };

// A warp takes four targets against all sources, one in each lane.
template <nbody_survey KIND, nbody_form FORM>
static __global__ void __launch_bounds__(THREADS) survey_bodies(const __grid_constant__ nbody_arrays arrays) {
  const nbody_force force = nbody_force_of(arrays.law, FORM);
  const int first = (int)arrays.own.first + blockIdx.x * BODIES_A_BLOCK + threadIdx.x / WARP * TARGETS;
  const int lane = threadIdx.x % WARP;
  nbody_point targets[TARGETS];
  nbody_vector velocities[TARGETS];
  double found[TARGETS] = {};
  FW_UNROLL
  for (int i = 0; i < TARGETS; i++) {
    targets[i] = nbody_load_body(&arrays, first + i);
    velocities[i] = nbody_load(arrays.velocity + nbody_at(first + i, 0, 3));
  }
  const int end = (int)arrays.massive;
  for (int source = lane; source < end; source += WARP) {
    const nbody_vector position = nbody_load(arrays.position + nbody_at(source, 0, 3));
    const nbody_vector velocity = nbody_load(arrays.velocity + nbody_at(source, 0, 3));
    const double mass = arrays.mass[source];
    FW_UNROLL
    for (int i = 0; i < TARGETS; i++)
      found[i] =
          nbody_survey_pair(KIND, force, found[i], targets[i], {position, source == first + i ? 0 : mass},
                            nbody_minus(velocity, velocities[i]));
  }
  FW_UNROLL
  for (int i = 0; i < TARGETS; i++) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
      const double other = __shfl_xor_sync(ALL_LANES, found[i], distance);
      found[i] = KIND == NBODY_POTENTIAL ? found[i] + other : fmax(found[i], other);
    }
    if (lane == 0 && first + i < arrays.count)
      arrays.measure[first + i] = found[i];
  }
}

static fw_status survey(fw_stream *stream, const nbody_arrays *arrays, nbody_survey kind) {
  auto kernel = kind == NBODY_HASTE ? survey_bodies<NBODY_HASTE, NBODY_NEWTON>
                                    : survey_bodies<NBODY_NEARNESS, NBODY_NEWTON>;
  if (kind == NBODY_POTENTIAL)
    NBODY_BY_LAW(arrays->law, kernel = survey_bodies<NBODY_POTENTIAL, FORM>);
  if (arrays->own.count > 0)
    kernel<<<fw_divide_up(arrays->own.count, BODIES_A_BLOCK), THREADS, 0, FW_QUEUE(stream)>>>(*arrays);
  return FW_LAUNCHED();
}

template <nbody_form LAW> struct potentials {
  static constexpr nbody_form FORM = LAW;
  enum { ROWS = 1, LEVELS = NBODY_POTENTIAL_LEVELS };

  FW_KERNEL_INLINE nbody_point load(const nbody_arrays &arrays, int body) {
    return nbody_load_body(&arrays, body);
  }

  FW_KERNEL_INLINE void add_pair(nbody_force force, nbody_point target, nbody_point source, bool is_itself,
                                 real *on_target, real *on_source) {
    const real depth = nbody_depth(force, nbody_minus(source.position, target.position));
    if (!is_itself)
      *on_target += source.mass * depth;
    *on_source += target.mass * depth;
  }

  FW_KERNEL_INLINE double gain() {
    return -NBODY_ROOT_GAIN;
  }
};

static fw_status sum_potentials(fw_stream *stream, const nbody_arrays *arrays) {
  NBODY_BY_LAW(arrays->law, return launch_runs<potentials<FORM>, 8, 3, 2>(stream, arrays, NBODY_ALL_PAIRS));
}

static __global__ void read_bodies(const __grid_constant__ nbody_arrays arrays) {
  const int64_t body = arrays.own.first + blockIdx.x * THREADS + threadIdx.x;
  if (body < arrays.own.first + arrays.own.count)
    arrays.measure[body] = nbody_read_potential(arrays.sums, body);
}

static fw_status read_potentials(fw_stream *stream, const nbody_arrays *arrays) {
  if (arrays->own.count > 0)
    read_bodies<<<fw_divide_up(arrays->own.count, THREADS), THREADS, 0, FW_QUEUE(stream)>>>(*arrays);
  return FW_LAUNCHED();
}

FW_DEFINE_KERNELS(nbody_survey_kernels) = {survey, sum_potentials, read_potentials};
