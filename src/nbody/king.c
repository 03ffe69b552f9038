#include "nbody/king.h"

#include <math.h>

// e^P erf(sqrt P) - sqrt(4P/pi)(1 + 2P/3), up to a factor, by a series that does not cancel near the edge.
static double density(double depth) {
  if (depth <= 0)
    return 0;
  double sum = 0, term = depth * depth * sqrt(depth);
  for (int n = 3; term > 1e-17 * sum; n++) {
    sum += term;
    term *= 2 * depth / (2 * n + 1);
  }
  return sum;
}

// The shell that lies `step` beyond `from`, at the slopes that hold at `at`.
static struct nbody_king_shell go_out(struct nbody_king_shell from, struct nbody_king_shell at, double step,
                                      double central_density) {
  const double r2 = at.radius * at.radius;
  return (struct nbody_king_shell){from.radius + step, from.depth - step * at.mass / r2,
                                   from.mass + step * 9 * r2 * density(at.depth) / central_density};
}

static struct nbody_king_shell blend(struct nbody_king_shell a, struct nbody_king_shell b, double share) {
  return (struct nbody_king_shell){a.radius + share * (b.radius - a.radius),
                                   a.depth + share * (b.depth - a.depth), a.mass + share * (b.mass - a.mass)};
}

struct nbody_king nbody_solve_king(struct fw_arena *arena, double w0) {
  const double central = density(w0), start = 1e-4;
  struct nbody_king king = {0};
  *FW_APPEND(arena, king.shells, king.count) = (struct nbody_king_shell){0, w0, 0};
  struct nbody_king_shell shell = {start, w0 - 1.5 * start * start, 3 * start * start * start}, last = shell;
  while (shell.depth > 0) {
    *FW_APPEND(arena, king.shells, king.count) = last = shell;
    // The classical Runge-Kutta step.
    const double h = 0.002 * last.radius;
    const struct nbody_king_shell second = go_out(last, last, h / 2, central);
    const struct nbody_king_shell third = go_out(last, second, h / 2, central);
    const struct nbody_king_shell fourth = go_out(last, third, h, central);
    shell = go_out(go_out(last, last, h / 6, central), second, h / 3, central);
    shell = go_out(go_out(shell, third, h / 3, central), fourth, h / 6, central);
  }
  *FW_APPEND(arena, king.shells, king.count) = blend(last, shell, last.depth / (last.depth - shell.depth));
  return king;
}

struct nbody_king_shell nbody_king_shell_at(const struct nbody_king *king, double fraction) {
  const struct nbody_king_shell *shells = king->shells;
  const double mass = fraction * shells[king->count - 1].mass;
  int64_t inner = 0, outer = king->count - 1;
  while (outer - inner > 1) {
    const int64_t middle = (inner + outer) / 2;
    *(shells[middle].mass < mass ? &inner : &outer) = middle;
  }
  return blend(shells[inner], shells[outer],
               (mass - shells[inner].mass) / (shells[outer].mass - shells[inner].mass));
}
