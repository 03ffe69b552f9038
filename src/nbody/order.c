#include "nbody/order.h"

struct nbody_order nbody_order_of(struct fw_arena *arena, const struct nbody_body *bodies, int64_t count) {
  const int64_t massive = nbody_count_masses(bodies, count);
  if (nbody_count_masses(bodies, massive) == massive)
    return (struct nbody_order){massive};
  int32_t *places = FW_NEW(arena, int32_t, count), next_mass = 0, next_particle = (int32_t)massive;
  for (int64_t i = 0; i < count; i++)
    places[i] = bodies[i].mass > 0 ? next_mass++ : next_particle++;
  return (struct nbody_order){massive, places};
}

int64_t nbody_given_at(struct nbody_order order, int64_t place) {
  int64_t given = 0;
  while (nbody_place_of(order, given) != place)
    given++;
  return given;
}
