#include "fdtd/plane_wave.h"

#include <math.h>

enum { LINE_PML_CELLS = 120 };

struct fdtd_wave_response fdtd_wave_response(const struct fdtd_grid *grid, const struct fdtd_plane_wave *wave,
                                             double complex eps, double mu, double frequency) {
  const double w = 2 * sin(M_PI * frequency * grid->dt) / grid->courant;
  const double complex along = csqrt(w * w * eps * mu - wave->transverse * wave->transverse);
  const double complex wave_number = 2 * casin(along / 2);
  return (struct fdtd_wave_response){wave_number, (wave->is_p ? w * eps / along : along / (w * mu)) *
                                                      ccos(wave_number / 2)};
}

void fdtd_create_line(struct fw_arena *arena, const struct fdtd_grid *grid, struct fdtd_plane_wave wave,
                      int cells, struct fdtd_line *line) {
  *line = (struct fdtd_line){wave, grid->courant, cells + LINE_PML_CELLS};
  double **arrays[] = {&line->e,      &line->g,        &line->along,   &line->psi[0],
                       &line->psi[1], &line->decay[0], &line->decay[1]};
  for (int i = 0; i < FW_COUNT_OF(arrays); i++)
    *arrays[i] = FW_NEW(arena, double, line->count + 1);
  for (int field = 0; field < 2; field++)
    for (int j = 0; j < line->count; j++)
      line->decay[field][j] = fdtd_pml_decay(grid->courant, sqrt(wave.eps * wave.mu),
                                             fmax(j + 0.5 * field - cells, 0) / LINE_PML_CELLS);
}

static double stretch(struct fdtd_line *line, enum fdtd_field field, int j, double slope) {
  const double stretched = line->decay[field][j] * (line->psi[field][j] + slope);
  line->psi[field][j] = stretched - slope;
  return stretched;
}

// The field along the line is E's for p, beside G, and H's for s, beside E.
void fdtd_step_line_h(struct fdtd_line *line) {
  const double scale = line->courant / line->wave.mu, across = line->wave.transverse;
  const double p = line->wave.is_p ? across : 0, s = across - p;
  for (int j = 0; j < line->count; j++) {
    line->g[j] -= scale * (stretch(line, FDTD_H, j, line->e[j + 1] - line->e[j]) + p * line->along[j]);
    line->along[j] += scale * s * line->e[j];
  }
}

void fdtd_step_line_e(struct fdtd_line *line, double held) {
  const double scale = line->courant / line->wave.eps, across = line->wave.transverse;
  const double p = line->wave.is_p ? across : 0, s = across - p;
  line->e[0] = held;
  line->along[0] += scale * p * line->g[0];
  for (int j = 1; j < line->count; j++) {
    line->e[j] -= scale * (stretch(line, FDTD_E, j, line->g[j] - line->g[j - 1]) + s * line->along[j]);
    line->along[j] += scale * p * line->g[j];
  }
}
