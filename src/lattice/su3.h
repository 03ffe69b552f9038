// Complex numbers, 3 x 3 matrices, and links in memory.
#pragma once

#include "lattice/sites.h"

typedef struct {
  lanes re, im;
} complex_lanes;

struct matrix {
  complex_lanes at[3][3];
};

FW_KERNEL_INLINE complex_lanes c_of(lanes re, lanes im) {
  const complex_lanes z = {re, im};
  return z;
}

FW_KERNEL_INLINE complex_lanes c_constant(double re, double im) {
  return c_of(lanes_of((real)re), lanes_of((real)im));
}

FW_KERNEL_INLINE complex_lanes c_conj(complex_lanes a) {
  return c_of(a.re, -a.im);
}

FW_KERNEL_INLINE complex_lanes c_negated(complex_lanes a) {
  return c_of(-a.re, -a.im);
}

FW_KERNEL_INLINE complex_lanes c_sum(complex_lanes a, complex_lanes b) {
  return c_of(a.re + b.re, a.im + b.im);
}

FW_KERNEL_INLINE complex_lanes c_scaled(lanes factor, complex_lanes a) {
  return c_of(factor * a.re, factor * a.im);
}

FW_KERNEL_INLINE complex_lanes c_add_scaled(complex_lanes sum, lanes factor, complex_lanes a) {
  return c_of(sum.re + factor * a.re, sum.im + factor * a.im);
}

FW_KERNEL_INLINE complex_lanes c_product(complex_lanes a, complex_lanes b) {
  return c_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

FW_KERNEL_INLINE complex_lanes c_add_product(complex_lanes sum, complex_lanes a, complex_lanes b) {
  return c_of(sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re);
}

FW_KERNEL_INLINE lanes c_add_norm(lanes sum, complex_lanes a) {
  return sum + a.re * a.re + a.im * a.im;
}

FW_KERNEL_INLINE complex_lanes c_select(lane_mask mask, complex_lanes if_true, complex_lanes if_false) {
  return c_of(lanes_select(mask, if_true.re, if_false.re), lanes_select(mask, if_true.im, if_false.im));
}

#define FOR_3(index)                                                                                         \
  FW_UNROLL                                                                                                  \
  for (int index = 0; index < 3; index++)

LATTICE_ROUTINE void set_diagonal(struct matrix *m, real value) {
  FOR_3(i) FOR_3(j) m->at[i][j] = c_of(lanes_of(i == j ? value : 0), lanes_of(0));
}

LATTICE_ROUTINE void add_matrix(struct matrix *__restrict__ sum, const struct matrix *m) {
  FOR_3(i) FOR_3(j) sum->at[i][j] = c_sum(sum->at[i][j], m->at[i][j]);
}

FW_KERNEL_INLINE void set_adjoint(struct matrix *__restrict__ out, const struct matrix *m) {
  FOR_3(i) FOR_3(j) out->at[i][j] = c_conj(m->at[j][i]);
}

LATTICE_ROUTINE void add_adjoint(struct matrix *__restrict__ sum, const struct matrix *m) {
  FOR_3(i) FOR_3(j) sum->at[i][j] = c_sum(sum->at[i][j], c_conj(m->at[j][i]));
}

// The third row of an SU(3) matrix from the first two.
FW_KERNEL_INLINE void complete(struct matrix *u) {
  FOR_3(j) {
    const int k = (j + 1) % 3, l = (j + 2) % 3;
    u->at[2][j] =
        c_conj(c_add_product(c_product(u->at[0][k], u->at[1][l]), c_negated(u->at[0][l]), u->at[1][k]));
  }
}

FW_KERNEL_INLINE void multiply_row(struct matrix *__restrict__ out, const struct matrix *a,
                                   const struct matrix *b, int i) {
  FOR_3(j) {
    const complex_lanes first = c_product(a->at[i][0], b->at[0][j]);
    out->at[i][j] = c_add_product(c_add_product(first, a->at[i][1], b->at[1][j]), a->at[i][2], b->at[2][j]);
  }
}

// The first two rows of a b, which need only those of a.
LATTICE_ROUTINE void multiply_rows(struct matrix *__restrict__ out, const struct matrix *a,
                                   const struct matrix *b) {
  multiply_row(out, a, b, 0);
  multiply_row(out, a, b, 1);
}

// The same with the third row, where both are in SU(3).
LATTICE_ROUTINE void multiply_unitary(struct matrix *__restrict__ out, const struct matrix *a,
                                      const struct matrix *b) {
  multiply_row(out, a, b, 0);
  multiply_row(out, a, b, 1);
  complete(out);
}

LATTICE_ROUTINE void multiply(struct matrix *__restrict__ out, const struct matrix *a,
                              const struct matrix *b) {
  FOR_3(i) multiply_row(out, a, b, i);
}

FW_KERNEL_INLINE complex_lanes trace(const struct matrix *m) {
  return c_sum(c_sum(m->at[0][0], m->at[1][1]), m->at[2][2]);
}

// Re tr(a b).
LATTICE_ROUTINE lanes trace_of_product(const struct matrix *a, const struct matrix *b) {
  lanes rows[3];
  FOR_3(i) {
    rows[i] = lanes_of(0);
    FOR_3(j) rows[i] = rows[i] + a->at[i][j].re * b->at[j][i].re - a->at[i][j].im * b->at[j][i].im;
  }
  return rows[0] + rows[1] + rows[2];
}

FW_KERNEL_INLINE void normalize_row(complex_lanes row[3]) {
  const lanes factor = lanes_rsqrt(c_add_norm(c_add_norm(c_add_norm(lanes_of(0), row[0]), row[1]), row[2]));
  FOR_3(j) row[j] = c_scaled(factor, row[j]);
}

LATTICE_ROUTINE void orthonormalize_rows(struct matrix *u) {
  normalize_row(u->at[0]);
  complex_lanes overlap = c_constant(0, 0);
  FOR_3(j) overlap = c_add_product(overlap, c_conj(u->at[0][j]), u->at[1][j]);
  FOR_3(j) u->at[1][j] = c_add_product(u->at[1][j], c_negated(overlap), u->at[0][j]);
  normalize_row(u->at[1]);
}

FW_KERNEL_INLINE struct cell link_cell(const struct site *site, struct place place, int mu) {
  return cell_in_array(site, place, 2 * mu + place.parity, LATTICE_LINK_REALS);
}

FW_KERNEL_INLINE void unfold_link(struct matrix *__restrict__ u, const struct site *site, const void *links,
                                  struct cell cell, int patch) {
  lanes spare[LATTICE_LINK_REALS];
  const lanes *values = read_cell(site, links, cell, patch, spare);
  FW_UNROLL
  for (int k = 0; k < 6; k++)
    u->at[k / 3][k % 3] = c_of(values[2 * k], values[2 * k + 1]);
  complete(u);
}

LATTICE_ROUTINE void read_matrix(struct matrix *__restrict__ u, const struct site *site, const void *links,
                                 struct cell cell, int patch) {
  unfold_link(u, site, links, cell, patch);
}

LATTICE_ROUTINE void read_adjoint_matrix(struct matrix *__restrict__ u, const struct site *site,
                                         const void *links, struct cell cell, int patch) {
  struct matrix stored;
  unfold_link(&stored, site, links, cell, patch);
  set_adjoint(u, &stored);
}

FW_KERNEL_INLINE void read_link(struct matrix *u, const struct site *site, const void *links,
                                struct place place, int mu) {
  read_matrix(u, site, links, link_cell(site, place, mu), place.patch);
}

FW_KERNEL_INLINE void read_adjoint(struct matrix *u, const struct site *site, const void *links,
                                   struct place place, int mu) {
  read_adjoint_matrix(u, site, links, link_cell(site, place, mu), place.patch);
}

FW_KERNEL_INLINE void write_link(const struct site *site, void *links, int mu, const struct matrix *u) {
  write_cell(links, link_cell(site, here(site), mu), (const lanes *)u);
}

// Rounding errors grow exponentially under updates where only two rows are stored, so each one ends with
// this.
FW_KERNEL_INLINE void write_unitary(const struct site *site, void *links, int mu, struct matrix *u) {
  orthonormalize_rows(u);
  write_link(site, links, mu, u);
}

// A traceless anti-Hermitian matrix, by the elements above its diagonal and the first two on it, over i.
struct algebra {
  complex_lanes above[3]; // 01, 02, 12
  lanes diagonal[2];
};

// (m - m^+) / 2 without its trace.
FW_KERNEL_INLINE struct algebra algebra_part(const struct matrix *m) {
  const lanes mean = trace(m).im * REAL(1.0 / 3);
  struct algebra a;
  FOR_3(k) {
    const int i = k / 2, j = k == 0 ? 1 : 2;
    a.above[k] = c_scaled(lanes_of(REAL(0.5)), c_sum(m->at[i][j], c_negated(c_conj(m->at[j][i]))));
  }
  a.diagonal[0] = m->at[0][0].im - mean;
  a.diagonal[1] = m->at[1][1].im - mean;
  return a;
}

FW_KERNEL_INLINE void algebra_matrix(struct matrix *m, const struct algebra *a, real factor) {
  FOR_3(k) {
    const int i = k / 2, j = k == 0 ? 1 : 2;
    m->at[i][j] = c_scaled(lanes_of(factor), a->above[k]);
    m->at[j][i] = c_negated(c_conj(m->at[i][j]));
    m->at[k][k] = c_of(lanes_of(0), factor * (k < 2 ? a->diagonal[k % 2] : -a->diagonal[0] - a->diagonal[1]));
  }
}

// -tr(a b).
FW_KERNEL_INLINE lanes algebra_product(const struct algebra *a, const struct algebra *b) {
  lanes off_diagonal = lanes_of(0);
  FOR_3(k) off_diagonal = off_diagonal + a->above[k].re * b->above[k].re + a->above[k].im * b->above[k].im;
  return 2 * off_diagonal + a->diagonal[0] * b->diagonal[0] + a->diagonal[1] * b->diagonal[1] +
         (a->diagonal[0] + a->diagonal[1]) * (b->diagonal[0] + b->diagonal[1]);
}
