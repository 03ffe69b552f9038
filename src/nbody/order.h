// A system keeps its masses before its test particles, each in the input's order, so that a sum over the
// masses passes nothing else. Users see only the input's order.
#pragma once

#include "nbody/bodies.h"

struct nbody_order {
  int64_t massive;
  const int32_t *places; // of the input's bodies in the system; NULL where each keeps its own
};

struct nbody_order nbody_order_of(struct fw_arena *arena, const struct nbody_body *bodies, int64_t count);

static inline int64_t nbody_place_of(struct nbody_order order, int64_t given) {
  return order.places ? order.places[given] : given;
}

// The inverse, by a search.
int64_t nbody_given_at(struct nbody_order order, int64_t place);
