// What a back end supplies. Kernels visit sites; what each does at a site is the function <name>_at.
#pragma once

#include "core/device.h"
#include "lattice/layout.h"

enum { LATTICE_SUMS = 8, LATTICE_MOST_BATCH = 12, LATTICE_BOTH_PARITIES = -1 };

// Whole planes, in stored coordinates.
struct lattice_region {
  int z, t, z_count, t_count;
  int z_step, t_step;
};

// A kernel visits each site of the region once for each member of the batch.
struct lattice_launch {
  struct fw_stream *stream;
  struct lattice_layout layout;
  struct lattice_region region;
  int parity; // with LATTICE_BOTH_PARITIES, members alternate between the two, and member / 2 is a direction
  int batch;
  bool is_backward; // a kernel that runs against the one before finds that one's last planes in the cache
  double *partials; // [member][owned t][owned z][plane_parts][LATTICE_SUMS], or NULL to take no sums
};

// `operands` is the struct that the kernel's table names.
typedef fw_status lattice_kernel(const struct lattice_launch *launch, const void *operands);

struct lattice_complex {
  double re, im;
};

// A random number depends on these, the global site and the direction, and on nothing else.
enum lattice_purpose {
  LATTICE_FOR_START,
  LATTICE_FOR_UPDATE,
  LATTICE_FOR_MOMENTA,
  LATTICE_FOR_PSEUDOFERMION,
  LATTICE_FOR_ACCEPTANCE,
  LATTICE_FOR_CONDENSATE,
  LATTICE_FOR_SHADOW,
};
struct lattice_dice {
  uint64_t seed;
  uint32_t number; // of the update
  enum lattice_purpose purpose;
};

// A gauge field is eight arrays, 2 mu + parity; a field of lines is two.

enum lattice_sweep { LATTICE_HEATBATH, LATTICE_METROPOLIS, LATTICE_OVERRELAXATION };
struct lattice_update {
  void *links;
  int mu;
  enum lattice_sweep sweep;
  double beta, epsilon;
  int hits;
  struct lattice_complex twist; // exp(i phi / 2)
  uint64_t seed;
  const uint32_t *number; // of the update, on the device
};

struct lattice_start {
  void *links;
  bool is_hot;
  struct lattice_dice dice;
};

struct lattice_links {
  void *links;
  struct lattice_complex twist;
};

struct lattice_lines {
  void *out;
  const void *links, *line, *other_line;
  int mu;
};

struct lattice_motion {
  void *links, *momenta;
  double keep, step;
  struct lattice_dice dice;
};

// Between the precisions, whose layouts differ, or from whole links to packed ones.
struct lattice_conversion {
  void *out;
  const void *in;
  struct lattice_layout in_layout;
  const void *shadow;
};

// What turns links into those that quarks see.
struct lattice_quark_links {
  const void *links;
  const double
      *phases; // of the flux, as (re, im): u_y at each x, then u_x of the last column at each y; or NULL
  bool is_antiperiodic;
  // Spinors may be kept multiplied by rise^d, where d is their distance in time from 0.
  double rise, fall; // each the inverse of the other
};

struct lattice_quark_force {
  void *momenta;
  struct lattice_quark_links field;
  const void *x[2], *y[2]; // by parity
  double step;
};

enum { LATTICE_SPATIAL_SUM, LATTICE_TEMPORAL_SUM, LATTICE_TRACE_SUM }; // of Re tr
enum { LATTICE_ENERGY_SUM, LATTICE_CHARGE_SUM };

struct lattice_gauge_kernels {
  lattice_kernel *start;        // lattice_start
  lattice_kernel *reunitarize;  // lattice_links
  lattice_kernel *convert;      // lattice_conversion
  lattice_kernel *heatbath;     // lattice_update without a twist
  lattice_kernel *overrelax;    // the same
  lattice_kernel *update;       // any lattice_update
  lattice_kernel *plaquettes;   // lattice_links; sums
  lattice_kernel *clover;       // lattice_links; sums
  lattice_kernel *polyakov;     // lattice_lines, on the first owned slice; sums the trace as (re, im)
  lattice_kernel *prolong;      // lattice_lines: out(x) = U_mu(x) line(x + mu)
  lattice_kernel *close_lines;  // lattice_lines: sums Re tr(line other_line^+)
  lattice_kernel *draw_momenta; // lattice_motion
  lattice_kernel *kinetic;      // lattice_motion: sums -tr P^2
  lattice_kernel *kick;         // lattice_motion: P = keep P + step TA(U A)
  lattice_kernel *drift;        // lattice_motion: U = exp(step P) U
  lattice_kernel *quark_force;  // lattice_quark_force: P += step F / kappa
};
FW_DECLARE_KERNELS(lattice_gauge_kernels);

// Spinors of one parity. The shadow is a single one, which all members of a batch share.

// out = add - subtract + factor H in. `add` may be NULL or `out`; `subtract` is for double precision only.
struct lattice_hop {
  void *out;
  const void *in, *add, *subtract, *shadow;
  struct lattice_quark_links field;
  double factor;
  bool is_adjoint;
  void *faces;              // half spinors of `in`, to and from other ranks
  const void *packed_links; // which a hop of packed spinors takes instead of the field's; or NULL
};

// Each takes a lattice_hop.
struct lattice_hop_kernels {
  lattice_kernel *inner;         // where all neighbours are this rank's
  lattice_kernel *project_faces; // on the parity of `in`: fills the faces that are sent
  lattice_kernel *on_rim;        // with the faces that were received
  int half_reals;                // of a half spinor, as it is stored
};

// The sums of a kernel that writes a spinor. Products are complex, with the first factor conjugated.
enum {
  LATTICE_OUT_OUT,
  LATTICE_ADD_ADD,
  LATTICE_OUT_ADD,
  LATTICE_SHADOW_OUT = 4,
  LATTICE_SHADOW_ADD = 6,
};

// Member m is the unit source of spin and colour first + m at the origin, or noise vector number first + m.
enum lattice_source { LATTICE_POINT, LATTICE_Z4_NOISE, LATTICE_GAUSSIAN_NOISE };
struct lattice_fill {
  void *out;
  enum lattice_source source;
  int first;
  struct lattice_dice dice;
};

// out = in_factor in + add_factor add. With no `out` it only sums.
struct lattice_combination {
  void *out;
  const void *in, *add;
  double in_factor, add_factor;
};

// One for each member, on the device.
struct lattice_scalars {
  struct lattice_complex alpha, beta, omega, rho;
  double residual, target; // squared norms
};

struct lattice_vectors {
  void *x, *r, *p; // x is never packed
  const void *v, *t;
  const struct lattice_scalars *scalars;
  bool is_cg;
};

enum lattice_step {
  LATTICE_BICGSTAB_RESIDUAL,
  LATTICE_BICGSTAB_ALPHA,
  LATTICE_BICGSTAB_BETA,
  LATTICE_CG_RESIDUAL,
  LATTICE_CG_ALPHA,
  LATTICE_CG_BETA,
};

// For double precision, in which solutions are kept.
struct lattice_exact_kernels {
  struct lattice_hop_kernels hop;
  lattice_kernel *fill;           // lattice_fill
  lattice_kernel *combine;        // lattice_combination
  lattice_kernel *add_correction; // lattice_conversion: out += in

  // Adds `count` rows of LATTICE_SUMS for each of `groups`, in an order that depends on `count` alone.
  fw_status (*fold)(struct fw_stream *stream, const double *rows, int groups, int count, double *sums);

  // Adds `count` rows for each member, and works out its next scalars.
  fw_status (*step)(struct fw_stream *stream, const double *rows, int batch, int count,
                    enum lattice_step step, struct lattice_scalars *scalars);
};
FW_DECLARE_KERNELS(lattice_exact_kernels);

// For single precision, in which solvers iterate, with spinors stored whole or packed.
struct lattice_iteration_kernels {
  struct lattice_hop_kernels hop;
  lattice_kernel *fill;    // lattice_fill
  lattice_kernel *narrow;  // lattice_conversion; sums
  lattice_kernel *descend; // lattice_vectors: r -= alpha v
  lattice_kernel *advance; // lattice_vectors: the next x, r and p
};
FW_DECLARE_KERNELS(lattice_iteration_kernels);

struct lattice_packed_kernels {
  struct lattice_iteration_kernels iteration;
  lattice_kernel *pack_links; // lattice_conversion
};
FW_DECLARE_KERNELS(lattice_packed_kernels);
