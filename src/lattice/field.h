// A gauge field on the device. Whatever changes it leaves its ghosts fresh, but for lattice_put_planes.
#pragma once

#include "lattice/exchange.h"

enum { LATTICE_SITE_REALS = LATTICE_AXES * LATTICE_LINK_REALS };

struct lattice_field {
  struct lattice_domain *domain;
  enum fw_precision precision;
  const struct lattice_layout *layout;
  const struct lattice_gauge_kernels *kernels;
  char *links;
  char *staging; // for a slice, from its first use on
};

// Of all eight arrays, with `reals` for each link.
size_t lattice_field_bytes(const struct lattice_layout *layout, int reals);
fw_status lattice_field_create(struct lattice_field *field, struct lattice_domain *domain,
                               enum fw_precision precision);

char *lattice_array(const struct lattice_field *field, int mu, int parity);

// Over all owned links, and over all owned sites.
struct lattice_launch lattice_launch_on_links(const struct lattice_field *field);
struct lattice_launch lattice_launch_on_sites(const struct lattice_field *field);

// Owned planes of one slice, at global z and t, as [z][y][x][mu][two rows] in the field's precision.
fw_status lattice_get_planes(struct lattice_field *field, int z, int t, int count, void *values);
fw_status lattice_put_planes(struct lattice_field *field, int z, int t, int count, const void *values);

// The rest is collective.
fw_status lattice_refresh_field(const struct lattice_field *field);

// Runs a kernel that rewrites every link.
fw_status lattice_change_links(const struct lattice_field *field, lattice_kernel *kernel,
                               const void *operands);

// The two may differ in precision.
fw_status lattice_copy_field(const struct lattice_field *to, const struct lattice_field *from);
