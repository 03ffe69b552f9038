// Marsaglia's four small generators. A model draws from one stream, in body order.
#pragma once

#include "nbody/parameters.h"

struct nbody_random {
  enum nbody_generator generator;
  uint32_t z, w, jsr, jcong;
};

// Seed 1 gives the generators' published starting state.
struct nbody_random nbody_seed_random(enum nbody_generator generator, int64_t seed);

uint32_t nbody_next_word(struct nbody_random *random);

// In (0, 1).
double nbody_uniform(struct nbody_random *random);
