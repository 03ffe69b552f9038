// Reads the fields around FW_LANES cells of a row, for the stages that work on lists.
#pragma once

#include "fdtd/physics.h"

struct fdtd_site {
  const struct fdtd_layout *layout;
  int at[3];
  int part;
};

enum { FDTD_SITES_IN_SEGMENT = FDTD_SEGMENT / FW_LANES };

FW_KERNEL_INLINE unsigned fdtd_place_in_segment(int x) {
  return FDTD_SITES_IN_SEGMENT == 1 ? 0 : (unsigned)x % FDTD_SEGMENT;
}

FW_KERNEL_INLINE void fdtd_store(real *to, lanes value) {
  lanes_store(to, value, FW_LANES);
}

FW_KERNEL_INLINE int64_t fdtd_site_offset(struct fdtd_site site, enum fdtd_field field) {
  return site.part * site.layout->part +
         fdtd_offset(site.layout, 3 * field, site.at[0], site.at[1], site.at[2]);
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_load_vector(const real *from, int64_t stride) {
  struct fdtd_vector vector;
  FDTD_EACH (c, 3)
    vector.of[c] = lanes_load(from + c * stride);
  return vector;
}

FW_KERNEL_INLINE void fdtd_store_vector(real *to, int64_t stride, struct fdtd_vector vector) {
  FDTD_EACH (c, 3)
    fdtd_store(to + c * stride, vector.of[c]);
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_zero_vector(void) {
  const struct fdtd_vector zero = {{lanes_of(0), lanes_of(0), lanes_of(0)}};
  return zero;
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_site_load(struct fdtd_site site, const void *state,
                                                   enum fdtd_field field) {
  return fdtd_load_vector((const real *)state + fdtd_site_offset(site, field), site.layout->pitch);
}

FW_KERNEL_INLINE void fdtd_site_store(struct fdtd_site site, void *state, enum fdtd_field field,
                                      struct fdtd_vector vector) {
  fdtd_store_vector((real *)state + fdtd_site_offset(site, field), site.layout->pitch, vector);
}

// `records` are those of the row, or NULL.
FW_KERNEL_INLINE struct fdtd_vector fdtd_row_coefficients(const int32_t *records, const void *pool,
                                                          real courant, unsigned x) {
  if (records)
    return fdtd_load_vector((const real *)pool + (int64_t)records[x / FDTD_SEGMENT] * 3 * FDTD_SEGMENT +
                                fdtd_place_in_segment((int)x),
                            FDTD_SEGMENT);
  const struct fdtd_vector vacuum = {{lanes_of(courant), lanes_of(courant), lanes_of(courant)}};
  return vacuum;
}

FW_KERNEL_INLINE const int32_t *fdtd_row_records(const struct fdtd_layout *layout, enum fdtd_field field,
                                                 int y, int z) {
  const struct fdtd_index *index = &layout->indices[field];
  return index->records ? index->records + fdtd_first_record(index, y, z) : NULL;
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_site_coefficients(struct fdtd_site site, enum fdtd_field field) {
  const struct fdtd_layout *layout = site.layout;
  return fdtd_row_coefficients(fdtd_row_records(layout, field, site.at[1], site.at[2]), layout->pool[field],
                               (real)layout->courant, (unsigned)site.at[0]);
}

// One of the tables along an axis, such as layout->decay[axis][is_half].
FW_KERNEL_INLINE lanes fdtd_site_profile(struct fdtd_site site, const void *table, int axis) {
  const real *entry = (const real *)table + site.at[axis];
  return axis == 0 ? lanes_load(entry) : lanes_of(*entry);
}

// The slopes of the other field, given at these cells and at those beside them along y and z. The cell before
// a row's first is another component's: it only meets a wall's zero coefficient, or a ghost.
FW_KERNEL_INLINE struct fdtd_slopes fdtd_row_slopes(enum fdtd_field updated, const real *own,
                                                    const real *along_y, const real *along_z, int64_t pitch,
                                                    bool ends_row) {
  const real *const beside[3] = {own + (updated == FDTD_H ? 1 : -1), along_y, along_z};
  const struct fdtd_vector here = fdtd_load_vector(own, pitch);
  const int last_lane = FW_LANES - 1;
  struct fdtd_slopes slopes;
  FDTD_EACH (axis, 3)
    FDTD_EACH (k, 2) {
      const int c = (axis + 1 + k) % 3;
      lanes value = lanes_load(beside[axis] + c * pitch);
      if (axis == 0 && updated == FDTD_H && ends_row)
        value = lanes_select(lanes_indices() < (real)last_lane, value, lanes_of(0));
      slopes.of[axis][k] = fdtd_slope(updated, here.of[c], value);
    }
  return slopes;
}

FW_KERNEL_INLINE int64_t fdtd_axis_step(const struct fdtd_layout *layout, int axis) {
  return axis == 0 ? 1 : layout->is_flat[axis] ? 0 : axis == 1 ? layout->row : layout->plane;
}

FW_KERNEL_INLINE struct fdtd_slopes fdtd_site_slopes(struct fdtd_site site, const void *state,
                                                     enum fdtd_field updated) {
  const struct fdtd_layout *layout = site.layout;
  const real *own = (const real *)state + fdtd_site_offset(site, updated == FDTD_H ? FDTD_E : FDTD_H);
  const int way = updated == FDTD_H ? 1 : -1;
  const real *beside[2];
  FDTD_EACH (i, 2) {
    const int axis = i + 1;
    const bool is_stored =
        layout->is_flat[axis] || (unsigned)(site.at[axis] + way) < (unsigned)layout->size[axis];
    beside[i] = is_stored ? own + way * fdtd_axis_step(layout, axis) : (const real *)layout->zeros;
  }
  return fdtd_row_slopes(updated, own, beside[0], beside[1], layout->pitch,
                         site.at[0] + FW_LANES == layout->pitch);
}

FW_KERNEL_INLINE bool fdtd_site_has_psi(struct fdtd_site site, int axis) {
  return fdtd_is_in_layer(&site.layout->layers[axis], site.at[axis]);
}

FW_KERNEL_INLINE int64_t fdtd_site_psi(struct fdtd_site site, int axis, enum fdtd_field updated, int k) {
  return site.part * site.layout->part +
         fdtd_psi_offset(site.layout, axis, site.at[0], site.at[1], site.at[2]) +
         (2 * updated + k) * site.layout->layers[axis].slot;
}

// The curl that a field's next step will use, given the slopes of the other field and psi in `state`.
FW_KERNEL_INLINE struct fdtd_vector fdtd_coming_curl(struct fdtd_site site, struct fdtd_slopes slopes,
                                                     const void *state, enum fdtd_field updated) {
  FDTD_EACH (axis, 3)
    if (fdtd_site_has_psi(site, axis))
      FDTD_EACH (k, 2) {
        lanes psi = lanes_load((const real *)state + fdtd_site_psi(site, axis, updated, k));
        slopes.of[axis][k] = fdtd_stretch(
            slopes.of[axis][k], fdtd_site_profile(site, site.layout->decay[axis][updated], axis), &psi);
      }
  return fdtd_curl(&slopes);
}

// The curl of H that E's latest step used.
FW_KERNEL_INLINE struct fdtd_vector fdtd_past_curl(struct fdtd_site site, const void *state) {
  struct fdtd_slopes slopes = fdtd_site_slopes(site, state, FDTD_E);
  FDTD_EACH (axis, 3)
    if (fdtd_site_has_psi(site, axis))
      FDTD_EACH (k, 2)
        slopes.of[axis][k] += lanes_load((const real *)state + fdtd_site_psi(site, axis, FDTD_E, k));
  return fdtd_curl(&slopes);
}

// A field plus `sign` plain steps with this curl.
FW_KERNEL_INLINE struct fdtd_vector fdtd_site_step(struct fdtd_site site, const void *state,
                                                   enum fdtd_field field, struct fdtd_vector curl,
                                                   real sign) {
  struct fdtd_vector value = fdtd_site_load(site, state, field);
  const struct fdtd_vector coefficient = fdtd_site_coefficients(site, field);
  FDTD_EACH (c, 3)
    value.of[c] = fdtd_advance(field, value.of[c], coefficient.of[c], sign * curl.of[c]);
  return value;
}

// H after the first step of a pass, from the state before it; and E then, from the state after it.
FW_KERNEL_INLINE struct fdtd_vector fdtd_midway_h(struct fdtd_site site, const void *before) {
  return fdtd_site_step(site, before, FDTD_H,
                        fdtd_coming_curl(site, fdtd_site_slopes(site, before, FDTD_H), before, FDTD_H), 1);
}

FW_KERNEL_INLINE struct fdtd_vector fdtd_midway_e(struct fdtd_site site, const void *after) {
  return fdtd_site_step(site, after, FDTD_E, fdtd_past_curl(site, after), -1);
}

// Of the cells that this rank owns.
FW_KERNEL_INLINE lanes fdtd_site_energy(struct fdtd_site site, const void *state) {
  lanes sum = lanes_of(0);
  FDTD_EACH (field, 2) {
    const struct fdtd_vector value = fdtd_site_load(site, state, (enum fdtd_field)field);
    const struct fdtd_vector coefficient = fdtd_site_coefficients(site, (enum fdtd_field)field);
    FDTD_EACH (c, 3)
      sum += value.of[c] * value.of[c] *
             lanes_inverse(lanes_select(coefficient.of[c] > 0, coefficient.of[c], lanes_of(1)));
  }
  const lanes lane = lanes_indices();
  const real first = (real)(site.layout->own_first[0] - site.at[0]);
  const real end = (real)(site.layout->own_end[0] - site.at[0]);
  return lanes_select((lane >= first) & (lane < end), sum, lanes_of(0));
}
