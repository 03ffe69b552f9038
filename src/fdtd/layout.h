// Where one rank's fields lie in memory. Axes here are the solver's own (see grid.h): rows run along x, and
// ranks share z. Components 0 to 2 are E and 3 to 5 are H.
#pragma once

#include "core/counts.h"

#include <stdbool.h>

// Cells beyond a periodic or magnetic wall, or a neighbouring rank, that are kept as copies. Two steps spoil
// two of them, and the off-diagonal terms of the smoothing one before and one after.
enum { FDTD_GHOSTS = 4 };

// Of a joined slab's planes, only so many are kept, and only where a list or a monitor needs them.
enum { FDTD_JOINED_GHOSTS = 2 };

enum fdtd_field { FDTD_E, FDTD_H };

// Whether a component lies midway between the nodes along an axis.
FW_INLINE bool fdtd_is_half(int component, int axis) {
  return component < 3 ? component == axis : component - 3 != axis;
}

// The PML's memory psi of the derivatives along one axis. Slot 2 field + k serves the update of that field,
// and belongs to the derivative of the other field's component axis + 1 + k.
struct fdtd_layer {
  int low, high; // cells below `low` and from `high` on have it
  int64_t base, stride[3], slot;
};

FW_INLINE bool fdtd_is_in_layer(const struct fdtd_layer *layer, int index) {
  return index < layer->low || index >= layer->high;
}

FW_INLINE int fdtd_layer_cells_below(const struct fdtd_layer *layer, int index) {
  return (index < layer->low ? index : layer->low) + (index > layer->high ? index - layer->high : 0);
}

// Which record of coefficients each segment has, as [z][y][segment]. Later planes and rows are like the last
// that it holds, so a field in a uniform medium stores nothing for each cell.
struct fdtd_index {
  const int32_t *records; // NULL for H where mu is 1 everywhere
  int last_plane, last_row;
  unsigned plane, row; // the strides
};

FW_INLINE int64_t fdtd_first_record(const struct fdtd_index *index, int y, int z) {
  return (int64_t)((uint64_t)(unsigned)(z < index->last_plane ? z : index->last_plane) * index->plane +
                   (unsigned)(y < index->last_row ? y : index->last_row) * index->row);
}

// The components that nothing drives, as bits. Where y is flat, the even ones never meet the odd ones.
enum fdtd_idle { FDTD_NONE_IDLE = 0, FDTD_EVEN_IDLE = 025, FDTD_ODD_IDLE = 052 };

// A copy of the state is `parts` stretches of reals: one, or the real and the imaginary part. In each, a row
// holds the six components and psi along x, a plane its rows and psi along y, and psi along z comes last.
// Beyond `size` all fields are zero, which is an electric wall.
struct fdtd_layout {
  int size[3];
  int own_first[3], own_end[3]; // the rest are ghosts
  bool is_flat[3];              // nothing varies along it; never x, and z only with y
  bool is_joined[2];            // to the slab below and above: faces then travel within a pass
  enum fdtd_idle idle;
  int parts;
  int pitch;   // from one component to the next
  int segment; // consecutive cells along x that share a record of coefficients, or an entry of a list
  int64_t row, plane, part;
  struct fdtd_layer layers[3];
  double courant;

  // On the device.
  const void *decay[3][2];      // the PML's b along an axis, at nodes and between them
  const void *damping[3][2];    // the absorber's factor for a pass, likewise
  const void *friction[3][2];   // of fdtd_pole_step, at nodes, for components axis + 1 and + 2; or NULL
  struct fdtd_index indices[2]; // of each field
  const void *pool[2];          // [record][3][segment], dt/(eps h) or dt/(mu h); record 0 is zero
  const void *zeros;            // a row of them
};

FW_INLINE int64_t fdtd_offset(const struct fdtd_layout *layout, int component, int x, int y, int z) {
  return z * layout->plane + y * layout->row + component * layout->pitch + x;
}

// Of slot 0, for a cell in the layer.
FW_INLINE int64_t fdtd_psi_offset(const struct fdtd_layout *layout, int axis, int x, int y, int z) {
  const struct fdtd_layer *layer = &layout->layers[axis];
  return layer->base + (axis == 0 ? fdtd_layer_cells_below(layer, x) : x) +
         (axis == 1 ? fdtd_layer_cells_below(layer, y) : y) * layer->stride[1] +
         (axis == 2 ? fdtd_layer_cells_below(layer, z) : z) * layer->stride[2];
}

// The number of a row's first segment.
FW_INLINE int64_t fdtd_first_segment(const struct fdtd_layout *layout, int y, int z) {
  return ((int64_t)z * layout->size[1] + y) * (layout->pitch / layout->segment);
}
