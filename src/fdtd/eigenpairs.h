// The highest eigenvalues of a cross-section, at one frequency after another.
//
// Modes change smoothly with frequency, so the eigenvectors found so far span nearly all others. Each
// frequency is first solved in their span, and ARPACK is called only where that leaves a residual.
#pragma once

#include "fdtd/section.h"

// Orthonormal. Cross-sections that are alike may share one.
struct fdtd_basis {
  double **vectors;
  int64_t count;

  // The operator in the span of the first `projected` vectors, at three values of w^2.
  int64_t projected;
  double squares[3], *projections[3];
};

struct fdtd_eigensolver {
  struct fw_arena *arena;
  struct fdtd_section *section;
  struct fdtd_basis *basis;
};

// Fills values[count], which are (2 sin(beta h/2))^2, from the highest down, and vectors[count][2 points].
// Only the first `needed` are sure to be right. Values that were not found are 0.
fw_status fdtd_find_eigenpairs(struct fdtd_eigensolver *solver, int needed, int count, double *values,
                               double *vectors);
