// The kernel tables of a back end, which has defined LATTICE_KERNEL, fold and step.
// LATTICE_KERNEL(name, operands, has sums, blocks that a multiprocessor should hold in single and in double).
#pragma once

#include "lattice/dirac.h"
#include "lattice/vectors.h"

LATTICE_KERNEL(hop, lattice_hop, true, (int)SPINOR_STORED_REALS < LATTICE_SPINOR_REALS ? 4 : 3, 2)
LATTICE_KERNEL(project_faces, lattice_hop, false, 1, 1)
LATTICE_KERNEL(rim_hop, lattice_hop, true, 3, 2)
#define HOP_KERNELS                                                                                          \
  { hop_over_sites, project_faces_over_sites, rim_hop_over_sites, HALF_SPINOR_STORED_REALS }

LATTICE_KERNEL(fill, lattice_fill, false, 1, 1)

#if FW_BITS == 64
LATTICE_KERNEL(combine, lattice_combination, true, 1, 1)
LATTICE_KERNEL(add_correction, lattice_conversion, false, 1, 1)
FW_DEFINE_KERNELS(lattice_exact_kernels) = {
    HOP_KERNELS, fill_over_sites, combine_over_sites, add_correction_over_sites, fold, step};
#else
LATTICE_KERNEL(narrow, lattice_conversion, true, 1, 1)
LATTICE_KERNEL(descend, lattice_vectors, false, 1, 1)
LATTICE_KERNEL(advance, lattice_vectors, false, 3, 3)
#define ITERATION_KERNELS                                                                                    \
  { HOP_KERNELS, fill_over_sites, narrow_over_sites, descend_over_sites, advance_over_sites }
#endif

#ifdef LATTICE_PACKED
LATTICE_KERNEL(pack_links, lattice_conversion, false, 1, 1)
FW_DEFINE_KERNELS(lattice_packed_kernels) = {ITERATION_KERNELS, pack_links_over_sites};
#else
#if FW_BITS == 32
FW_DEFINE_KERNELS(lattice_iteration_kernels) = ITERATION_KERNELS;
#endif

#include "lattice/motion.h"
#include "lattice/updates.h"

LATTICE_KERNEL(start, lattice_start, false, 1, 1)
LATTICE_KERNEL(reunitarize, lattice_links, false, 1, 1)
LATTICE_KERNEL(convert, lattice_conversion, false, 1, 1)
LATTICE_KERNEL(heatbath, lattice_update, false, 4, 3)
LATTICE_KERNEL(overrelax, lattice_update, false, 4, 3)
LATTICE_KERNEL(update, lattice_update, false, 4, 2)
LATTICE_KERNEL(plaquettes, lattice_links, true, 4, 3)
LATTICE_KERNEL(clover, lattice_links, true, 4, 2)
LATTICE_KERNEL(polyakov, lattice_lines, true, 1, 1)
LATTICE_KERNEL(prolong, lattice_lines, false, 1, 1)
LATTICE_KERNEL(close_lines, lattice_lines, true, 1, 1)
LATTICE_KERNEL(draw_momenta, lattice_motion, false, 1, 1)
LATTICE_KERNEL(kinetic, lattice_motion, true, 1, 1)
LATTICE_KERNEL(kick, lattice_motion, false, 4, 3)
LATTICE_KERNEL(drift, lattice_motion, false, 4, 3)
LATTICE_KERNEL(quark_force, lattice_quark_force, false, 4, 3)

FW_DEFINE_KERNELS(lattice_gauge_kernels) = {
    start_over_sites,     reunitarize_over_sites, convert_over_sites,     heatbath_over_sites,
    overrelax_over_sites, update_over_sites,      plaquettes_over_sites,  clover_over_sites,
    polyakov_over_sites,  prolong_over_sites,     close_lines_over_sites, draw_momenta_over_sites,
    kinetic_over_sites,   kick_over_sites,        drift_over_sites,       quark_force_over_sites,
};
#endif
