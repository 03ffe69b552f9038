// What a back end supplies. `pass` takes two plain steps. All else that a step may hold is an increment on a
// short list of cells: see stepper.c.
#pragma once

#include "core/device.h"
#include "fdtd/layout.h"

// Values that stages hand to each other, as [part][3][place][segment]. Segments that follow each other along
// x have consecutive places, and place 0 holds zeros for those that have none.
struct fdtd_shelf {
  void *values;
  int64_t stride; // from one component to the next
};

// An entry of a list: the segment that starts at this cell.
struct fdtd_segment {
  int32_t x, y, z;
  int32_t places[3]; // its own on a shelf, and those of the next segments along y and z
};

// A segment whose E has more than the plain update. Pairs are along y and z.
struct fdtd_special {
  int32_t x, y, z;
  int32_t nodes[3]; // its record of off-diagonal terms, and those of the next segments along y and z; or 0
  int32_t first_current, current_count;
  int32_t increment;                         // its place among the increments
  int32_t own, ahead[2], behind[2], skew[2]; // among the curls; skew is ahead, and behind along the other
};

// A Drude, Lorentz or conduction current in one segment.
struct fdtd_current {
  int32_t pole, weights;                  // its records
  int32_t first_variable, variable_count; // of fdtd_pole_variable, as many as it needs
};

enum fdtd_pole_variable { FDTD_CHANGE, FDTD_POLARIZATION }; // P's latest change, and P

// On the device.
struct fdtd_poles {
  const struct fdtd_current *currents;
  const void *constants; // [pole][4], of fdtd_pole_step
  const void *weights;   // [record][3][segment]
  void *state;           // [variable][part][3][segment]
};

// Work on each segment of a list. `state` is a copy of the fields, and `scratch` the other one.
struct fdtd_listed {
  struct fdtd_layout layout;
  const void *list; // of struct fdtd_segment or fdtd_special, as the stage says
  int64_t count;
  size_t entry_bytes;
  void *state, *scratch;
  const void *nodes; // [record][3][segment + 1]: kappa_yz, kappa_zx, kappa_xy at the nodes, times dt/(4 h)
  struct fdtd_shelf midway_h, curls, increments; // the first two have the same places
  struct fdtd_poles poles;
  int pole, variable; // for the stages that move one of them
};

// state[targets[i]] grows by the sum of weights[j] signals[signal_of[j]], j from first[i] to first[i + 1].
struct fdtd_injection {
  int64_t count;
  const int64_t *targets, *first;
  const int32_t *signal_of;
  const void *weights, *signals;
  void *state;
};

// A ghost cell's index along an axis, and what it copies: for components on the nodes, and between them.
struct fdtd_ghost {
  int target, source[2];
  double real_factor[2], imaginary_factor[2];
};

struct fdtd_wrap {
  struct fdtd_layout layout;
  int axis, ghost_count;
  bool is_shift; // the ghosts at each end are a copy of FDTD_GHOSTS cells in a row, with one factor
  struct fdtd_ghost ghosts[2 * FDTD_GHOSTS + 1];
  void *state;
};

// Consecutive values of a copy of the state, and where they lie in a parcel for another rank.
enum { FDTD_LONGEST_SPAN = 64 };
struct fdtd_span {
  int64_t start, packed, length;
};

struct fdtd_parcel {
  const struct fdtd_span *spans;
  int64_t count;
  void *state, *packed;
  bool unpacks;
};

// A point of one component's lattice.
struct fdtd_tap {
  int32_t component, x, y, z;
};

// Fills values[tap][part] with the fields in `after`, or with those midway between the two states. Taps come
// in the order of their rows.
struct fdtd_tapping {
  struct fdtd_layout layout;
  const struct fdtd_tap *taps;
  int64_t count;
  const void *before, *after;
  void *values;
};

// A box of points, each the same fraction of a cell beyond a point of one component's lattice.
struct fdtd_patch {
  int component, first[3], count[3];
  double fraction[3];
  int64_t first_point;
};

// Fills values[part][stride], with each patch as [z][y][x].
struct fdtd_sampling {
  struct fdtd_layout layout;
  const struct fdtd_patch *patches;
  int patch_count;
  int64_t points, stride;
  const void *state;
  void *values;
};

// Adds values[sample][part][stride] times phasors[sample][frequency][2] to sums[frequency][2][stride], one
// sample after the other. 16 divides `stride`.
struct fdtd_accumulation {
  int64_t stride, frequencies;
  int samples;
  int parts;
  const void *values, *phasors;
  void *sums;
};

enum { FDTD_PACKED_AXES = 6 };

// Copies between a strided box and `packed`, which holds it without gaps.
struct fdtd_packing {
  int64_t count[FDTD_PACKED_AXES], stride[FDTD_PACKED_AXES];
  void *strided, *packed;
  bool unpacks;
};

// The stages are in materials_stages.h and point_stages.h. Each is independent work on a number of items.
// Those on lists come first.
#define FDTD_STAGES(X)                                                                                       \
  X(foresee_h, fdtd_listed)                                                                                  \
  X(foresee_curl, fdtd_listed)                                                                               \
  X(add_first_increment, fdtd_listed)                                                                        \
  X(hide_first_increment, fdtd_listed)                                                                       \
  X(add_second_poles, fdtd_listed)                                                                           \
  X(recall_curl, fdtd_listed)                                                                                \
  X(add_tensor_terms, fdtd_listed)                                                                           \
  X(absorb, fdtd_listed)                                                                                     \
  X(spread_pole, fdtd_listed)                                                                                \
  X(collect_pole, fdtd_listed)                                                                               \
  X(inject, fdtd_injection)                                                                                  \
  X(wrap, fdtd_wrap)                                                                                         \
  X(carry, fdtd_parcel)                                                                                      \
  X(tap_midway, fdtd_tapping)                                                                                \
  X(tap, fdtd_tapping)                                                                                       \
  X(accumulate, fdtd_accumulation)                                                                           \
  X(pack, fdtd_packing)

// What a pass in place does between its updates: it steps the poles, injects all but the first step's H, and
// after the first step adds the terms of the shelved curls and fills the taps.
struct fdtd_errands {
  struct fdtd_listed dispersive, cut;
  struct fdtd_injection injections[2]; // of each field
  int signal_count;                    // from the first step's signals to the second's
  struct fdtd_tapping tapping;

  // Trades a field's components along x and y with joined slabs: H goes up, and E down.
  fw_status (*trade)(const void *traders, enum fdtd_field field, void *state);
  const void *traders;
};

// How a back end shares out the work on a slab.
struct fdtd_tiling;

struct fdtd_kernels {
  fw_status (*tile)(const struct fw_device *device, const struct fdtd_layout *layout,
                    const struct fdtd_errands *errands, const struct fdtd_tiling **tiling);

  // Calls `work`, perhaps on several threads at once. It may launch these kernels and do nothing else.
  fw_status (*run_kernels)(const struct fdtd_tiling *tiling, fw_stream_work *work, void *context);

  // Writes this rank's own cells of the planes from `first` to `end`, and may spoil their ghosts. A GPU goes
  // from one copy to the other, and runs no errands. The CPU steps all its planes at once, in place.
  fw_status (*pass)(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                    const struct fdtd_layout *layout, const struct fdtd_errands *errands, const void *from,
                    void *to, int first, int end);

  fw_status (*sample)(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                      const struct fdtd_sampling *work);

  // Fills sums[own plane] with that of E^2 and H^2 over their coefficients.
  fw_status (*sum_energy)(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                          const struct fdtd_layout *layout, const void *state, double *sums);

#define FDTD_DECLARE_STAGE(name, type)                                                                       \
  fw_status (*name)(struct fw_stream * stream, const struct fdtd_tiling *tiling, const struct type *work);
  FDTD_STAGES(FDTD_DECLARE_STAGE)
};
FW_DECLARE_KERNELS(fdtd_kernels);
