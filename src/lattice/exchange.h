// What ranks send each other, and how kernels run around that. Collective.
#pragma once

#include "lattice/domain.h"

// A set of the eight blocks around this one in z and t.
typedef uint16_t lattice_sides;

// The next block along an axis; none for x and y.
lattice_sides lattice_side_ahead(int axis);

// Those whose links along an axis lie on a plaquette of one of this block's sites.
lattice_sides lattice_sides_of_links(int axis);

// Arrays that follow each other, with `reals` for each site, and the ghosts that are needed of each.
struct lattice_ghosts {
  int reals;
  lattice_sides sides[LATTICE_ARRAYS];
};

fw_status lattice_refresh_ghosts(struct lattice_domain *domain, enum fw_precision precision, void *arrays,
                                 struct lattice_ghosts ghosts);

// Runs a kernel that writes the arrays, and refreshes their ghosts behind its work on the interior.
fw_status lattice_run_and_share(struct lattice_domain *domain, lattice_kernel *kernel,
                                struct lattice_launch launch, const void *operands, void *arrays,
                                struct lattice_ghosts ghosts);

// Of hop.faces, for half spinors of `reals` for each site, over all members.
size_t lattice_faces_bytes(const struct lattice_layout *layout, int reals);

// Runs a hop, and exchanges the half spinors of its input's faces behind the interior.
fw_status lattice_share_and_hop(struct lattice_domain *domain, const struct lattice_hop_kernels *kernels,
                                struct lattice_launch launch, const struct lattice_hop *hop);
