// What a back end supplies. No result depends on the number of ranks or threads, or on their timing.
#pragma once

#include "core/device.h"
#include "nbody/arrays.h"

// What is done to each coordinate between two force sums. Each list holds the weights of the velocity, the
// latest acceleration and the kept value, as they are after `closing_kick` and before the rest.
struct nbody_stage {
  double closing_kick; // ends the step before
  double trial[3];     // from the position to where the force is taken next
  double drift[3], kick[3], keep[3];
};

enum { NBODY_MOST_STAGES = 4 };

// A step starts with the acceleration at its position, and its last trial position is the next step's own.
struct nbody_scheme {
  int stage_count;
  struct nbody_stage stages[NBODY_MOST_STAGES];
};

// Ends a run of steps.
FW_INLINE struct nbody_stage nbody_closing_stage(const struct nbody_scheme *scheme) {
  const struct nbody_stage stage = {scheme->stages[0].closing_kick};
  return stage;
}

// A rank's pairs come in two parts, so that it can start before the others' positions have come.
enum nbody_pairs { NBODY_INNER_PAIRS = 1, NBODY_OUTER_PAIRS = 2, NBODY_ALL_PAIRS = 3 };

// The most bodies for `run_steps` with a fixed step.
enum { NBODY_FEW_ON_CPU = 40, NBODY_FEW_A_MULTIPROCESSOR = 24 };
FW_INLINE int64_t nbody_few(const struct fw_device *device) {
  return device->is_gpu ? device->multiprocessors * NBODY_FEW_A_MULTIPROCESSOR : NBODY_FEW_ON_CPU;
}

// Then it is cheaper to take the masses against all bodies than each pair once.
FW_INLINE bool nbody_is_mostly_massless(const struct nbody_arrays *arrays) {
  return 2 * arrays->massive < arrays->count;
}

// Then moving a test particle costs as much as its pairs do.
enum { NBODY_FEW_MASSES = 128 };
FW_INLINE bool nbody_has_few_masses(const struct nbody_arrays *arrays) {
  return arrays->massive <= NBODY_FEW_MASSES && nbody_is_mostly_massless(arrays);
}

struct nbody_step_kernels {
  // Moves the rank's own bodies and writes their sources. With `takes_sums` it first empties their sums
  // into their accelerations; without, it starts a run of steps and leaves out the closing kick.
  fw_status (*move)(struct fw_stream *stream, const struct nbody_arrays *arrays,
                    const struct nbody_stage *stage, bool takes_sums);

  // Takes each pair once, and adds to the sums of both bodies: see ring.h.
  fw_status (*sum_pairs)(struct fw_stream *stream, const struct nbody_arrays *arrays, enum nbody_pairs pairs);

  // Instead, where most bodies are test particles: adds the pull of the massive ones to the rank's own sums.
  fw_status (*sum_pulls)(struct fw_stream *stream, const struct nbody_arrays *arrays);

  // Whole steps of a few bodies that are all this rank's.
  fw_status (*run_steps)(struct fw_stream *stream, const struct nbody_arrays *arrays,
                         const struct nbody_scheme *scheme, int steps);

  // Whole steps of a few masses and the rank's test particles. Every rank moves the masses for itself, from
  // their state, which it must have. So nothing is exchanged, and a particle is loaded once for many steps.
  fw_status (*run_particles)(struct fw_stream *stream, const struct nbody_arrays *arrays,
                             const struct nbody_scheme *scheme, int steps);
};
FW_DECLARE_KERNELS(nbody_step_kernels);

// One block step is these in order. They change no body once the clock has stopped. Slots number the active
// bodies of all ranks, in `targets` and `sums`; the sources are always the rank's own block.
struct nbody_hermite_kernels {
  // Readies the sources. For other ranks it writes the rank's active bodies to `listed`, unless that is
  // empty.
  fw_status (*predict)(struct fw_stream *stream, const struct nbody_arrays *arrays, struct fw_slab listed);

  // Sums the accelerations and jerks of the rank's active bodies; and of other ranks'.
  fw_status (*sum_active)(struct fw_stream *stream, const struct nbody_arrays *arrays, int64_t first_slot);
  fw_status (*sum_guests)(struct fw_stream *stream, const struct nbody_arrays *arrays, struct fw_slab slots);

  // Empties the sums from slot 0 on into the rank's active bodies, queues them again, and moves the clock on.
  fw_status (*correct)(struct fw_stream *stream, const struct nbody_arrays *arrays);

  // Instead, for a small system that is all this rank's: whether `run_steps` takes it, and many whole steps,
  // in replicas of the system. They may end before the clock stops. A GPU's leave the queue behind.
  bool (*runs_steps)(const struct nbody_arrays *arrays);
  fw_status (*run_steps)(struct fw_stream *stream, const struct nbody_arrays *arrays);
};
FW_DECLARE_KERNELS(nbody_hermite_kernels);

enum { NBODY_MOST_IN_GPU_REPLICAS = 1280 };

// Where one rank has all bodies.
static inline fw_status nbody_take_block_step(const struct nbody_hermite_kernels *kernels,
                                              struct fw_stream *stream, const struct nbody_arrays *arrays) {
  const struct fw_slab none = {0, 0};
  FW_TRY(kernels->predict(stream, arrays, none));
  FW_TRY(kernels->sum_active(stream, arrays, 0));
  return kernels->correct(stream, arrays);
}

// What a body sees of the others that have mass.
enum nbody_survey {
  NBODY_POTENTIAL,
  NBODY_NEARNESS, // 1 / the least distance
  NBODY_HASTE,    // 1 / the square of the shortest time in which a pair changes
};

// In double precision only.
struct nbody_survey_kernels {
  // Fills `measure` for the rank's own bodies, from the state of all.
  fw_status (*survey)(struct fw_stream *stream, const struct nbody_arrays *arrays, enum nbody_survey kind);

  // Or for the potential, these two. The first takes each pair once, adding to the sums of both bodies; the
  // second reads the sums of the rank's own.
  fw_status (*sum_potentials)(struct fw_stream *stream, const struct nbody_arrays *arrays);
  fw_status (*read_potentials)(struct fw_stream *stream, const struct nbody_arrays *arrays);
};
FW_DECLARE_KERNELS(nbody_survey_kernels);
