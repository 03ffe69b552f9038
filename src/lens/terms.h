// A halo as the kernels read it: its constants worked out, in both precisions.
#pragma once

#include <stdint.h>

enum lens_shape {
  LENS_DPIE,
  LENS_ROUND_DPIE,
  LENS_PIEMD,
  LENS_ISOTHERMAL,
  LENS_NFW,
  LENS_POINT_MASS,
  LENS_QUADRATIC, // shear and sheet
};

// Added to squared distances: the deflection at a singular centre then comes out as 0, with no test.
#define LENS_TINY_32 1e-30F
#define LENS_TINY_64 1e-200

#define LENS_CONSTANTS(number)                                                                               \
  struct __attribute__((aligned(16))) {                                                                      \
    number x, y;                                                                                             \
    number x_rest, y_rest; /* what rounding took from the centre */                                          \
    number m11, m12, m22;  /* of the quadratic form that an elliptical potential is a function of */         \
    number strength;                                                                                         \
    number cosine, sine; /* of the position angle */                                                         \
    number q2, f;        /* of a pseudo-isothermal ellipse */                                                \
    struct {                                                                                                 \
      number w, q2_w, q2_w2, f2_w2, n_at_centre, psi_factor;                                                 \
    } core, cut;                                                                                             \
    number alpha_cosine, alpha_sine; /* turn the gradient back and scale it */                               \
    number gamma_cosine, gamma_sine; /* the same for the shear */                                            \
    number rounding;                 /* how much more than usual this halo's Hessian is rounded */           \
  }
typedef LENS_CONSTANTS(double) lens_constants_64;
typedef LENS_CONSTANTS(float) lens_constants_32;

// What decides whether a halo is far from a tile: see tiles.h.
struct lens_reach {
  double x, y, cosine, sine, q2, w2;
  double elliptic_limit, round_limit;
};

struct lens_term {
  int32_t shape;
  int32_t run;        // how many terms from this one on have its shape
  int32_t ends_plane; // it is the last of its redshift
  lens_constants_32 in_single;
  lens_constants_64 in_double;
  struct lens_reach reach;
  double deflection_size; // in arcsec; times the distance for a quadratic term, over it for a point mass
  // Where each point has its own redshift, Dls/Ds = ratio_offset - ratio_slope * the point's `nearness`.
  double ratio_offset, ratio_slope;
};
