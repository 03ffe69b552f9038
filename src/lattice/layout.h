// Where the sites of a rank's block lie in memory.
//
// An array holds one parity, as xy planes with z running faster than t. A direction that is split over ranks
// has a ghost plane at each end. On the CPU a plane is covered with equal patches, one for each lane of a
// vector, so that a site of the patch stands for a vector of sites. Spare lanes repeat the first patches, and
// where the last patch reaches round the plane it repeats the first one's sites; kernels keep such repeats
// equal, and sums leave them out. On the GPU a plane is one patch. Sites are gathered in tiles, of a vector
// or a warp, which hold each word of all their sites side by side. The members of a batch of fields alternate
// tile by tile.
#pragma once

#include "core/inline.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LATTICE_X, LATTICE_Y, LATTICE_Z, LATTICE_T, LATTICE_AXES };
enum { LATTICE_ARRAYS = 2 * LATTICE_AXES }; // of a gauge field
enum { LATTICE_MOST_EXTENT = 4096, LATTICE_MOST_LANES = 16, LATTICE_WARP = 32, LATTICE_WORD_BYTES = 16 };

// Reals a site. A link keeps its first two rows.
enum { LATTICE_LINK_REALS = 12, LATTICE_ALGEBRA_REALS = 8, LATTICE_SPINOR_REALS = 24 };
enum { LATTICE_PACKED_LINK_REALS = LATTICE_LINK_REALS / 2 };

// Where each lane finds a site of the patch at (dx, dy) from its own.
struct lattice_crossing {
  int32_t lane[LATTICE_MOST_LANES];
  int32_t shift[LATTICE_MOST_LANES]; // in sites of an array, for lanes that pass over an overlap
  int shifts[3], shift_count;        // those that occur, but for 0
};

struct lattice_patches {
  int32_t origin[2][LATTICE_MOST_LANES]; // x and y of each lane's patch
  struct lattice_crossing crossings[9];  // at 4 + dx + 3 dy
};

struct lattice_layout {
  int size[LATTICE_AXES];   // of the whole lattice
  int stored[LATTICE_AXES]; // of a patch in x and y; with the ghosts in z and t
  int ghosts[LATTICE_AXES]; // at each end
  int origin[LATTICE_AXES]; // the global coordinates of the first stored site
  int stride[LATTICE_AXES]; // of an index over both parities, which is twice the one in an array
  int plane_sites;          // of one parity in a patch
  int plane_stride;         // the same, filled up to whole tiles
  int sites;                // in an array, each standing for `lanes`
  int lanes, patches_along_x, patch_count;
  int tile, word; // in sites and in reals
  int real_bytes;
  int plane_parts;                       // partial sums that a kernel leaves for each plane
  const struct lattice_patches *patches; // on the host
};

FW_INLINE int lattice_owned(const struct lattice_layout *layout, int axis) {
  return layout->stored[axis] - 2 * layout->ghosts[axis];
}

FW_INLINE size_t lattice_plane_bytes(const struct lattice_layout *layout, int reals) {
  return (size_t)layout->plane_stride * (size_t)(layout->lanes * reals * layout->real_bytes);
}

FW_INLINE size_t lattice_array_bytes(const struct lattice_layout *layout, int reals) {
  return lattice_plane_bytes(layout, reals) * (size_t)(layout->stored[LATTICE_Z] * layout->stored[LATTICE_T]);
}

// Spinors have no use for ghosts in a hop: their faces along z or t travel as half spinors, in a buffer that
// holds the planes to send and then those received, each by axis and side.
FW_INLINE int lattice_face_planes(const struct lattice_layout *layout, int axis) {
  return layout->ghosts[axis] * lattice_owned(layout, axis == LATTICE_Z ? LATTICE_T : LATTICE_Z);
}

FW_INLINE int lattice_face_start(const struct lattice_layout *layout, int axis, int side, bool is_received) {
  const int z_face = lattice_face_planes(layout, LATTICE_Z), t_face = lattice_face_planes(layout, LATTICE_T);
  return (is_received ? 2 * (z_face + t_face) : 0) +
         (axis == LATTICE_Z ? (side > 0) * z_face : 2 * z_face + (side > 0) * t_face);
}

// The number of the site at global x and y of a stored plane, among all of its array and counting lanes.
FW_INLINE int64_t lattice_slot(const struct lattice_layout *layout, int x, int y, int plane) {
  const int width = layout->stored[LATTICE_X], height = layout->stored[LATTICE_Y];
  if (layout->lanes == 1)
    return (int64_t)plane * layout->plane_stride + (x + width * y) / 2;
  const int64_t site = (int64_t)plane * layout->plane_stride + (x % width + width * (y % height)) / 2;
  return site * layout->lanes + x / width + layout->patches_along_x * (y / height);
}

// Where a slot's first real lies, and how far beyond it the others do.
FW_INLINE int64_t lattice_first_real(int tile, int word, int64_t slot, int reals, int batch, int member) {
  return (slot / tile * batch + member) * tile * reals + slot % tile * word;
}

FW_INLINE int lattice_real_offset(int tile, int word, int real_number) {
  return real_number / word * tile * word + real_number % word;
}

// The first row of a plane's partial sums, for stored coordinates.
FW_INLINE int64_t lattice_partials_of_plane(const struct lattice_layout *layout, int member, int z, int t) {
  const int64_t slice = (int64_t)member * lattice_owned(layout, LATTICE_T) + t - layout->ghosts[LATTICE_T];
  return (slice * lattice_owned(layout, LATTICE_Z) + z - layout->ghosts[LATTICE_Z]) * layout->plane_parts;
}
