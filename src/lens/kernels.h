// What a back end supplies. All pointers are to device memory, and every call only puts work on its stream.
#pragma once

#include "core/device.h"
#include "lens/tiles.h"

// What can be written: first the fields, which are summed over the halos, then what follows from them.
enum lens_quantity {
  LENS_ALPHA_X,
  LENS_ALPHA_Y,
  LENS_KAPPA,
  LENS_GAMMA1,
  LENS_GAMMA2,
  LENS_PSI,
  LENS_FIELDS,
  LENS_MU = LENS_FIELDS,
  LENS_TIME,
  LENS_MASS,
  LENS_ABS_MU,
  LENS_MAGNITUDES,
  LENS_ABS_GAMMA,
  LENS_QUANTITIES
};

// Single precision has no potential. In its place it sums the sizes of the Hessian's terms, which bound its
// rounding.
enum { LENS_TERM_SIZES = LENS_PSI };

// Kernels are compiled for each useful set of these; the potential needs the deflection.
enum lens_wants { LENS_DEFLECTION = 1, LENS_HESSIAN = 2, LENS_POTENTIAL = 4, LENS_EVERYTHING = 7 };

FW_INLINE int lens_quantity_wants(int quantity) {
  if (quantity == LENS_PSI || quantity == LENS_TIME)
    return LENS_DEFLECTION | LENS_POTENTIAL;
  return quantity == LENS_ALPHA_X || quantity == LENS_ALPHA_Y ? LENS_DEFLECTION : LENS_HESSIAN;
}

struct lens_outputs {
  void *to[LENS_QUANTITIES]; // NULL where not wanted
  bool are_floats;
  double time_factor, mass_factor; // for the Fermat potential and for kappa
};

#define LENS_WEIGHTS(number)                                                                                 \
  struct __attribute__((aligned(64))) {                                                                      \
    number to_pixel[LENS_ORDER][LENS_LEAF];     /* [node][pixel] */                                          \
    number to_child[2][LENS_ORDER][LENS_ORDER]; /* [half][parent's node][child's node] */                    \
  }

// Lagrange interpolation along one axis.
struct lens_basis {
  LENS_WEIGHTS(double) in_double;
  LENS_WEIGHTS(float) in_single;
  double nodes[LENS_ORDER]; // in [-1, 1]
};

// The tiles of one size that a band touches. A size of 0 stands for no level, with all halos near.
struct lens_level {
  int size;
  int64_t first_row, rows, columns; // in tiles
  void *values;                     // reals, [tile][field][node row][node column]
  uint32_t *near;                   // [tile][mask word]
};

// One pass over one band.
struct lens_pass {
  const struct lens_term *terms;
  int term_count;
  int wants;
  struct lens_grid grid;
  const double *x, *y; // of all columns and rows, and on to the end of the last leaf
  const struct lens_basis *basis;
  int64_t first_row, rows;
  struct lens_outputs outputs;

  // A GPU takes further models of as many terms in the same launches, since a small band would leave it idle.
  // Their tiles follow the first's in each level.
  int further_models;
  int64_t terms_step, outputs_step; // in elements, from one model to the next
};

// Which pixels of a single-precision pass are left to double precision.
struct lens_screen {
  double error_per_size; // bounds a Hessian entry's error, per LENS_TERM_SIZES
  double tolerance;
  struct lens_keys patches; // are being computed already, on another stream
  int64_t *suspects;        // receives the others' keys, in any order; NULL turns the screen off
  uint32_t *suspect_count;
};

struct lens_pixel_list {
  const int64_t *keys;
  int64_t count;
  const uint32_t *count_on_device; // where not NULL, this holds instead
  double *tally;                   // receives the count, where not NULL
};

struct lens_point_list {
  const struct lens_term *terms;
  int term_count;
  const double *x, *y, *nearness; // each padded to a multiple of LENS_POINT_BLOCK
  int64_t count;
  struct lens_outputs outputs;
};
enum { LENS_POINT_BLOCK = 128 };

struct lens_kernels {
  fw_status (*refine)(struct fw_stream *stream, const struct lens_pass *pass, const struct lens_level *parent,
                      const struct lens_level *level);
  fw_status (*fill_pixels)(struct fw_stream *stream, const struct lens_pass *pass,
                           const struct lens_level *leaves, const struct lens_screen *screen);

  // Direct sums, in the double-precision table only. The first gives deflection and Hessian.
  fw_status (*redo_pixels)(struct fw_stream *stream, const struct lens_pass *pass,
                           const struct lens_pixel_list *list);
  fw_status (*fill_points)(struct fw_stream *stream, const struct lens_point_list *list);
};
FW_DECLARE_KERNELS(lens_kernels);

// Expands CASE(wants) for each set that a precision is compiled for.
#define LENS_EACH_SINGLE_WANTS(CASE)                                                                         \
  CASE(LENS_DEFLECTION) CASE(LENS_HESSIAN) CASE(LENS_DEFLECTION | LENS_HESSIAN)
#define LENS_EACH_DOUBLE_WANTS(CASE)                                                                         \
  LENS_EACH_SINGLE_WANTS(CASE) CASE(LENS_DEFLECTION | LENS_POTENTIAL) CASE(LENS_EVERYTHING)
