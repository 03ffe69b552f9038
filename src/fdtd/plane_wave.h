// A plane wave as the grid carries it: stepped on a line with the same h and dt, and in closed form.
//
// E is its tangential part, and G the tangential H that goes with it, so that E G is the power going forward.
#pragma once

#include "fdtd/grid.h"

struct fdtd_plane_wave {
  double eps, mu;
  double transverse; // 2 sin(k h/2), summed in squares over the two axes across
  bool is_p;
  double tangent[3]; // the direction of E
};

// Its wave number along the line, in radians a cell; and G/E, as a monitor sees it with G averaged over two
// cells. In a lossy medium, or past the critical angle, they are complex.
struct fdtd_wave_response {
  double complex wave_number, admittance;
};
struct fdtd_wave_response fdtd_wave_response(const struct fdtd_grid *grid, const struct fdtd_plane_wave *wave,
                                             double complex eps, double mu, double frequency);

// E is held at node 0, and a PML follows `cells` cells.
struct fdtd_line {
  struct fdtd_plane_wave wave;
  double courant;
  int count;
  double *e, *g, *along; // g[j] lies between e[j] and e[j + 1]; the last is the field along the line
  double *psi[2], *decay[2];
};

void fdtd_create_line(struct fw_arena *arena, const struct fdtd_grid *grid, struct fdtd_plane_wave wave,
                      int cells, struct fdtd_line *line);

void fdtd_step_line_h(struct fdtd_line *line);
void fdtd_step_line_e(struct fdtd_line *line, double held);
