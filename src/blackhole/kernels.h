// What a back end supplies. Lengths are in gravitational radii. All pointers are to device memory, and those
// to `void` are to reals of the table's precision.
#pragma once

#include "core/device.h"
#include "core/inline.h"

// One hole with its disk, seen from one direction.
#define BH_SCENE(number)                                                                                     \
  {                                                                                                          \
    number spin, horizon;                                                                                    \
    number sine, cosine; /* of the inclination */                                                            \
    number r_in, r_out;                                                                                      \
    number emissivity_exponent;                                                                              \
    number isco_root, log_isco;                                                                              \
    /* With x_k the roots of x^3 - 3x + 2 spin: isco_root - x_k, and x_k - spin. */                          \
    number root_gaps[3], root_weights[3];                                                                    \
  }
struct bh_scene BH_SCENE(double);

enum bh_method { BH_ANALYTIC, BH_PIXEL, BH_TABLE, BH_CIRCLE };
enum bh_map { BH_RADIUS, BH_ORDER, BH_G, BH_MU_E, BH_LINE, BH_BOLOMETRIC, BH_POLARIZATION, BH_MAPS };

enum {
  BH_PADDING = 16,        // arrays that are read by lanes are padded to a multiple of it
  BH_STRIP = 256,         // pixels of a row whose intensities make one partial sum
  BH_PATH_STEPS = 2048,   // of a tabulated path
  BH_PATH_ORDERS = 4,     // half turns that those steps cover
  BH_TEMPERATURES = 2048, // bins of ln T
  BH_RINGS_PER_GROUP = 8,
  BH_BIN_PHASES = 4,
  BH_SAMPLED_ORDERS = 5, // in line profiles and spectra
};

// `count` angles (k + 1/2) 2 pi / count.
struct bh_directions {
  int count;
  const double *cosines, *sines;
};

// Paths around a hole without spin, at the impact parameters b = first_b + m spacing.
struct bh_paths {
  double first_b, spacing;
  int count;                       // a multiple of BH_PADDING
  void *heights;                   // [BH_PATH_STEPS + 1][count]: b/r along each
  struct bh_directions directions; // from -beta; the picture is symmetric in alpha, so the first half serves
  void *circles;                   // [directions.count / 2][count]: what is seen there
};

// Rows of images, or a list of rays as one row for each scene.
struct bh_pixels {
  struct bh_scene scene; // of all rows, unless they are stacked

  // Small scenes are traced many at a time. Row 0 is row `first_row` of the stack.
  struct {
    const struct bh_scene *scenes; // or NULL
    int rows_per_scene, first_row;
  } stack;

  enum bh_method method;
  int steps;       // of BH_PIXEL, from one crossing to the next
  uint64_t orders; // bit n is set if order n is shown
  struct bh_paths paths;

  int64_t rows, columns;
  const double *alpha, *beta; // of a list; NULL for an image
  double center[2], pixel;
  double first_row; // in pixels from the center
  int supersample;

  void *maps[BH_MAPS];  // [rows][columns], or NULL; that of BH_ORDER holds ints
  double *strip_fluxes; // [rows][strips][2]: line and bolometric; or NULL
};

// Every crossing of the equatorial plane by a list of rays.
struct bh_crossings {
  const struct bh_scene *scenes;
  const double *alpha, *beta;
  int64_t rays;
  int count;
  double *time, *radius, *direction; // [scene][ray][count], zeroed
};

// The gas at given radii.
struct bh_orbits {
  const struct bh_scene *scenes;
  const double *radii;
  int64_t count;
  double *energy, *angular_momentum, *angular_velocity, *flux; // [scene][count]
};

// Rays that find one edge of an order's image along one direction. Each order is some 20 times thinner than
// the one before, and as much fainter.
FW_INLINE int bh_bisections(int order) {
  return 16 + 2 * order;
}

// Samples of whole disks. Each order's image is covered by rings, from the image of the disk's inner edge to
// that of its outer edge, and the rings are sampled along lines from the center of the screen.
struct bh_rings {
  const struct bh_scene *scenes;
  struct bh_directions directions; // a multiple of BH_FLIGHT_WIDTH
  uint64_t orders;
  int first_ring[BH_SAMPLED_ORDERS + 1];
  bool is_thermal;
  void *edges; // [scene][order][inner, outer][direction]: ln b

  // [scene][ring][direction]. For a line: g and the photon flux. For a spectrum: ln(g T/T0) and the area.
  void *shifts, *weights;

  int64_t columns; // bins of g, or energies

  // Of a line: each ring's share of the results.
  double first_g, bin_width;
  double *photon_flux, *energy_flux; // [scene][ring][column], zeroed
  double *totals;                    // [scene][ring][2]: the energy flux, and the part of it outside the bins

  // Of a spectrum: the area at each temperature, and its light.
  double *group_areas;    // [scene][group of rings][BH_TEMPERATURES], zeroed
  double *areas;          // [scene][BH_TEMPERATURES]
  const double *energies; // in units of the corrected k T0
  double scale, *spectra; // [scene][column]
};

// sums[row][column] = scale times the sum of parts[row][0 .. count - 1][column], added in that order.
struct bh_sums {
  const double *parts;
  int64_t count, columns;
  double scale, *sums;
};

// Vectors of rays that go through a long chain of operations side by side, since a core would otherwise wait
// for each result. A GPU has other warps for that.
#define BH_FLIGHT (FW_LANES > 1 ? 4 : 1)
#define BH_FLIGHT_WIDTH (BH_FLIGHT * FW_LANES)

// A core adds a run of columns at once; walking down a single one would miss the cache at every step.
#define BH_SUM_WIDTH (FW_LANES > 1 ? 64 : 1)

// A sample of a high order spreads over dozens of bins. A GPU's thread takes every fourth, and a core all.
#define BH_PHASE_WIDTH (FW_LANES > 1 ? BH_BIN_PHASES : 1)

// Kernels that fill a grid: name, task, and the columns that one call of bh_<name> takes.
#define BH_GRID_KERNELS(X)                                                                                   \
  X(integrate_paths, bh_paths, FW_LANES)     /* 1 x paths */                                                 \
  X(sample_circles, bh_pixels, FW_LANES)     /* half the directions x paths */                               \
  X(list_crossings, bh_crossings, FW_LANES)  /* scenes x rays */                                             \
  X(list_orbits, bh_orbits, FW_LANES)        /* scenes x radii */                                            \
  X(find_edges, bh_rings, BH_FLIGHT_WIDTH)   /* (scenes, orders, 2) x directions */                          \
  X(sample_rings, bh_rings, BH_FLIGHT_WIDTH) /* (scenes, rings) x directions */                              \
  X(bin_redshifts, bh_rings, BH_PHASE_WIDTH) /* (scenes, rings) x phases */                                  \
  X(bin_temperatures, bh_rings, 1)           /* scenes x groups of rings */                                  \
  X(radiate, bh_rings, FW_LANES)             /* scenes x energies */                                         \
  X(add_parts, bh_sums, BH_SUM_WIDTH)        /* rows x columns */

#define BH_KERNEL_MEMBER(name, task, width)                                                                  \
  fw_status (*name)(struct fw_stream * stream, const struct task *, int64_t rows, int64_t columns);
#define BH_KERNEL_NAME(name, task, width) name,

struct blackhole_kernels {
  fw_status (*trace)(struct fw_stream *stream, const struct bh_pixels *pixels);
  BH_GRID_KERNELS(BH_KERNEL_MEMBER)
};
FW_DECLARE_KERNELS(blackhole_kernels);
