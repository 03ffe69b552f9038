#include "fdtd/ghosts.h"

fw_status fdtd_create_ghosts(const struct fdtd_engine *engine, const struct fdtd_medium *medium,
                             const struct fdtd_monitors *monitors, struct fdtd_ghosts *ghosts) {
  *ghosts = (struct fdtd_ghosts){engine};
  return fdtd_create_exchange(engine, medium, monitors, fdtd_is_periodic(engine->grid, 2), &ghosts->exchange);
}

// Planes that come round a periodic wall from another rank only lack their phase.
static void add_ghost(const struct fdtd_grid *grid, int member, int index, struct fdtd_wrap *wrap) {
  const int axis = wrap->axis;
  const bool is_received = axis == 2 && grid->busy_ranks > 1 && fdtd_is_periodic(grid, axis);
  struct fdtd_ghost ghost = {index - grid->origin[axis]};
  if (ghost.target < 0 || ghost.target >= grid->layout.size[axis])
    return;
  for (int is_half = 0; is_half < 2; is_half++) {
    const struct fdtd_image image = fdtd_resolve(grid, member, axis, index, is_half);
    if (is_received && image.factor == 1)
      return;
    ghost.source[is_half] =
        is_received || image.factor == 0 ? ghost.target : image.index - grid->origin[axis];
    ghost.real_factor[is_half] = creal(image.factor);
    ghost.imaginary_factor[is_half] = cimag(image.factor);
  }
  wrap->ghosts[wrap->ghost_count++] = ghost;
}

void fdtd_phase_ghosts(struct fdtd_ghosts *ghosts, int member) {
  const struct fdtd_grid *grid = ghosts->engine->grid;
  for (int axis = 0; axis < 3; axis++) {
    ghosts->wraps[axis] =
        (struct fdtd_wrap){ghosts->engine->layout, axis,
                           .is_shift = fdtd_is_periodic(grid, axis) && grid->cells[axis] >= FDTD_GHOSTS};
    for (int index = -FDTD_GHOSTS; index < 0; index++)
      add_ghost(grid, member, index, &ghosts->wraps[axis]);
    for (int index = grid->cells[axis]; index < grid->points[axis] + FDTD_GHOSTS; index++)
      add_ghost(grid, member, index, &ghosts->wraps[axis]);
  }
}

// One axis after the other, each over the whole storage, which fills edges and corners too.
fw_status fdtd_finish_ghosts(const struct fdtd_ghosts *ghosts, void *state) {
  const struct fdtd_engine *engine = ghosts->engine;
  FW_TRY(fdtd_finish_exchange(&ghosts->exchange, state));
  for (int axis = 0; axis < 3; axis++) {
    if (ghosts->wraps[axis].ghost_count == 0)
      continue;
    struct fdtd_wrap wrap = ghosts->wraps[axis];
    wrap.state = state;
    FW_TRY(FDTD_LAUNCH(engine, wrap, &wrap));
  }
  return FW_OK;
}

fw_status fdtd_fill_ghosts(const struct fdtd_ghosts *ghosts, void *state) {
  FW_TRY(fdtd_start_exchange(&ghosts->exchange, state));
  return fdtd_finish_ghosts(ghosts, state);
}
