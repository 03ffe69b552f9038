// What poles, off-diagonal terms and absorbers add to a pass. An item is FW_LANES cells of a listed segment.
#pragma once

#include "fdtd/sites.h"

FW_INLINE int64_t fdtd_listed_items(const struct fdtd_listed *work) {
  return work->count * work->layout.parts * FDTD_SITES_IN_SEGMENT;
}

FW_KERNEL_INLINE int64_t fdtd_entry_of(const struct fdtd_listed *work, int64_t item) {
  return item / FDTD_SITES_IN_SEGMENT >> (work->layout.parts - 1);
}

FW_KERNEL_INLINE struct fdtd_site fdtd_site_of(const struct fdtd_listed *work, int64_t item, int x, int y,
                                               int z) {
  const struct fdtd_site site = {&work->layout,
                                 {x + (int)(item % FDTD_SITES_IN_SEGMENT) * FW_LANES, y, z},
                                 (int)(item / FDTD_SITES_IN_SEGMENT) & (work->layout.parts - 1)};
  return site;
}

#ifndef FDTD_AWAIT_EARLIER_STAGES
#define FDTD_AWAIT_EARLIER_STAGES()
#endif

// Declares the item's `entry` and `site`. Lists never change, so a GPU reads them while it waits its turn.
#define FDTD_FIND_SITE(type)                                                                                 \
  const struct type entry = ((const struct type *)work->list)[fdtd_entry_of(work, item)];                    \
  FDTD_AWAIT_EARLIER_STAGES();                                                                               \
  const struct fdtd_site site = fdtd_site_of(work, item, entry.x, entry.y, entry.z)

FW_KERNEL_INLINE real *fdtd_on_shelf(struct fdtd_shelf shelf, struct fdtd_site site, int place, int c) {
  return (real *)shelf.values + (3 * site.part + c) * shelf.stride + (int64_t)place * FDTD_SEGMENT +
         fdtd_place_in_segment(site.at[0]);
}

FW_KERNEL_INLINE void fdtd_shelve(struct fdtd_shelf shelf, struct fdtd_site site, int place,
                                  struct fdtd_vector vector) {
  fdtd_store_vector(fdtd_on_shelf(shelf, site, place, 0), shelf.stride, vector);
}

// Of a field on a shelf. `beside` has the places along y and z that the update looks to.
FW_KERNEL_INLINE struct fdtd_slopes fdtd_shelf_slopes(struct fdtd_shelf shelf, struct fdtd_site site,
                                                      enum fdtd_field updated, int own,
                                                      const int32_t beside[2]) {
  return fdtd_row_slopes(updated, fdtd_on_shelf(shelf, site, own, 0),
                         fdtd_on_shelf(shelf, site, beside[0], 0), fdtd_on_shelf(shelf, site, beside[1], 0),
                         shelf.stride, false);
}

FW_KERNEL_INLINE real *fdtd_variable_of(const struct fdtd_listed *work, struct fdtd_site site,
                                        struct fdtd_current current, int variable) {
  return (real *)work->poles.state +
         ((int64_t)(current.first_variable + variable) * work->layout.parts + site.part) * 3 * FDTD_SEGMENT +
         fdtd_place_in_segment(site.at[0]);
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_weights_of(const struct fdtd_listed *work, struct fdtd_site site,
                                                    struct fdtd_current current) {
  return fdtd_load_vector((const real *)work->poles.weights + (int64_t)current.weights * 3 * FDTD_SEGMENT +
                              fdtd_place_in_segment(site.at[0]),
                          FDTD_SEGMENT);
}

FW_KERNEL_INLINE bool fdtd_has_friction(const struct fdtd_layout *layout) {
  return layout->friction[0][0] || layout->friction[1][0] || layout->friction[2][0];
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_site_friction(struct fdtd_site site) {
  struct fdtd_vector friction = fdtd_zero_vector();
  FDTD_EACH (axis, 3)
    if (site.layout->friction[axis][0] && fdtd_site_has_psi(site, axis))
      FDTD_EACH (k, 2) {
        lanes *own = &friction.of[(axis + 1 + k) % 3];
        *own += (1 - *own) * fdtd_site_profile(site, site.layout->friction[axis][k], axis);
      }
  return friction;
}

// Steps the segment's poles with the field `e`, and takes their currents from `total`.
FW_KERNEL_INLINE void fdtd_step_currents(const struct fdtd_listed *work, struct fdtd_special special,
                                         struct fdtd_site site, struct fdtd_vector coefficient,
                                         bool has_friction, struct fdtd_vector e, struct fdtd_vector *total) {
  const struct fdtd_vector friction = has_friction ? fdtd_site_friction(site) : fdtd_zero_vector();
  for (int i = 0; i < special.current_count; i++) {
    const struct fdtd_current current = work->poles.currents[special.first_current + i];
    const real *constants = (const real *)work->poles.constants + 4 * current.pole;
    const struct fdtd_vector weight = fdtd_weights_of(work, site, current);
    struct fdtd_vector variables[2];
    FDTD_EACH (v, 2)
      variables[v] = v < current.variable_count
                         ? fdtd_load_vector(fdtd_variable_of(work, site, current, v), FDTD_SEGMENT)
                         : fdtd_zero_vector();
    FDTD_EACH (c, 3)
      total->of[c] -= coefficient.of[c] *
                      fdtd_pole_step(constants, has_friction, friction.of[c], weight.of[c] * e.of[c],
                                     &variables[FDTD_POLARIZATION].of[c], &variables[FDTD_CHANGE].of[c]);
    FDTD_EACH (v, 2)
      if (v < current.variable_count)
        fdtd_store_vector(fdtd_variable_of(work, site, current, v), FDTD_SEGMENT, variables[v]);
  }
}

FW_KERNEL_INLINE void fdtd_step_poles(const struct fdtd_listed *work, struct fdtd_special special,
                                      struct fdtd_site site, struct fdtd_vector e,
                                      struct fdtd_vector *total) {
  fdtd_step_currents(work, special, site, fdtd_site_coefficients(site, FDTD_E),
                     fdtd_has_friction(site.layout), e, total);
}

// The off-diagonal terms of the shelved curl: from two edges to a node, through kappa there, and from two
// nodes to an edge. What is read from a place that is not a neighbour's meets only zeros of kappa.
FW_KERNEL_INLINE struct fdtd_vector fdtd_tensor_terms(const struct fdtd_listed *work,
                                                      struct fdtd_special special, struct fdtd_site site) {
  const real *nodes = (const real *)work->nodes + fdtd_place_in_segment(site.at[0]);
  const int64_t record = 3 * (FDTD_SEGMENT + 1);
  const int ahead[3] = {special.own, special.ahead[0], special.ahead[1]};
  const int behind[3] = {special.own, special.behind[0], special.behind[1]};
  struct fdtd_vector terms;
  FDTD_EACH (a, 3) {
    terms.of[a] = lanes_of(0);
    FDTD_EACH (k, 2) {
      const int b = (a + 1 + k) % 3, pair = (3 - a - b) * (FDTD_SEGMENT + 1);
      const int skew = a == 0 ? behind[b] : b == 0 ? ahead[a] : special.skew[a == 2];
      const lanes near = lanes_load(nodes + special.nodes[0] * record + pair);
      const lanes far = lanes_load(nodes + special.nodes[a] * record + pair + (a == 0));
      terms.of[a] += near * (lanes_load(fdtd_on_shelf(work->curls, site, special.own, b)) +
                             lanes_load(fdtd_on_shelf(work->curls, site, behind[b], b) - (b == 0))) +
                     far * (lanes_load(fdtd_on_shelf(work->curls, site, ahead[a], b) + (a == 0)) +
                            lanes_load(fdtd_on_shelf(work->curls, site, skew, b) + (a == 0) - (b == 0)));
    }
  }
  return terms;
}

// Before a pass: the first step's H, and its curl.
FW_KERNEL_INLINE void fdtd_foresee_h(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_segment);
  fdtd_shelve(work->midway_h, site, entry.places[0], fdtd_midway_h(site, work->state));
}

FW_KERNEL_INLINE void fdtd_foresee_curl(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_special);
  const struct fdtd_slopes slopes = fdtd_shelf_slopes(work->midway_h, site, FDTD_E, entry.own, entry.behind);
  fdtd_shelve(work->curls, site, entry.own, fdtd_coming_curl(site, slopes, work->state, FDTD_E));
}

// Adds to E ahead of time what the first step adds to its plain update.
FW_KERNEL_INLINE void fdtd_add_first_increment(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_special);
  struct fdtd_vector e = fdtd_site_load(site, work->state, FDTD_E), increment = fdtd_zero_vector();
  if (entry.nodes[0])
    increment = fdtd_tensor_terms(work, entry, site);
  if (entry.current_count)
    fdtd_step_poles(work, entry, site, e, &increment);
  fdtd_shelve(work->increments, site, entry.increment, increment);
  FDTD_EACH (c, 3)
    e.of[c] += increment.of[c];
  fdtd_site_store(site, work->state, FDTD_E, e);
}

// Adds to H and its psi what undoes the effect of that on them.
FW_KERNEL_INLINE void fdtd_hide_first_increment(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_segment);
  const struct fdtd_layout *layout = site.layout;
  const struct fdtd_slopes slopes =
      fdtd_shelf_slopes(work->increments, site, FDTD_H, entry.places[0], entry.places + 1);
  fdtd_site_store(site, work->state, FDTD_H,
                  fdtd_site_step(site, work->state, FDTD_H, fdtd_curl(&slopes), -1));
  FDTD_EACH (axis, 3)
    if (fdtd_site_has_psi(site, axis))
      FDTD_EACH (k, 2) {
        real *psi = (real *)work->state + fdtd_site_psi(site, axis, FDTD_H, k);
        const lanes decay = fdtd_site_profile(site, layout->decay[axis][FDTD_H], axis);
        fdtd_store(psi, lanes_load(psi) + fdtd_psi_offsetting(slopes.of[axis][k], decay));
      }
}

// Straight after a pass, while the second step's E is still the plain one.
FW_KERNEL_INLINE void fdtd_add_second_poles(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_special);
  struct fdtd_vector e = fdtd_site_load(site, work->state, FDTD_E);
  fdtd_step_poles(work, entry, site, fdtd_midway_e(site, work->state), &e);
  fdtd_site_store(site, work->state, FDTD_E, e);
}

FW_KERNEL_INLINE void fdtd_recall_curl(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_special);
  fdtd_shelve(work->curls, site, entry.own, fdtd_past_curl(site, work->state));
}

FW_KERNEL_INLINE void fdtd_add_tensor_terms(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_special);
  const struct fdtd_vector terms = fdtd_tensor_terms(work, entry, site);
  struct fdtd_vector e = fdtd_site_load(site, work->state, FDTD_E);
  FDTD_EACH (c, 3)
    e.of[c] += terms.of[c];
  fdtd_site_store(site, work->state, FDTD_E, e);
}

// E and H decay alike, which leaves the impedance as it is.
FW_KERNEL_INLINE void fdtd_absorb(const struct fdtd_listed *work, int64_t item) {
  FDTD_FIND_SITE(fdtd_segment);
  FDTD_EACH (field, 2) {
    struct fdtd_vector value = fdtd_site_load(site, work->state, (enum fdtd_field)field);
    FDTD_EACH (c, 3)
      FDTD_EACH (axis, 3)
        value.of[c] *=
            fdtd_site_profile(site, work->layout.damping[axis][fdtd_is_half(3 * field + c, axis)], axis);
    fdtd_site_store(site, work->state, (enum fdtd_field)field, value);
  }
}

// One variable of one pole to the scratch's E, where it can be saved or exchanged like a field; and back.
FW_KERNEL_INLINE void fdtd_move_pole(const struct fdtd_listed *work, int64_t item, bool is_spread) {
  FDTD_FIND_SITE(fdtd_special);
  for (int i = 0; i < entry.current_count; i++) {
    const struct fdtd_current current = work->poles.currents[entry.first_current + i];
    if (current.pole != work->pole || work->variable >= current.variable_count)
      continue;
    real *variable = fdtd_variable_of(work, site, current, work->variable);
    if (is_spread) {
      fdtd_site_store(site, work->scratch, FDTD_E, fdtd_load_vector(variable, FDTD_SEGMENT));
      continue;
    }
    const struct fdtd_vector value = fdtd_site_load(site, work->scratch, FDTD_E),
                             weight = fdtd_weights_of(work, site, current);
    FDTD_EACH (c, 3)
      fdtd_store(variable + c * FDTD_SEGMENT, lanes_select(weight.of[c] > 0, value.of[c], lanes_of(0)));
  }
}

FW_KERNEL_INLINE void fdtd_spread_pole(const struct fdtd_listed *work, int64_t item) {
  fdtd_move_pole(work, item, true);
}

FW_KERNEL_INLINE void fdtd_collect_pole(const struct fdtd_listed *work, int64_t item) {
  fdtd_move_pole(work, item, false);
}
