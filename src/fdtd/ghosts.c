#include "fdtd/ghosts.h"

// FDTD_GHOSTS planes from `first` on: for each part their fields, and their psi along z. `way` is where they
// go.
static void add_pieces(const struct fdtd_engine *engine, struct fw_arena *arena, int first, int peer, int way,
                       struct fw_halo_piece **pieces, int64_t *count) {
  const struct fdtd_layout *layout = &engine->layout;
  const struct fdtd_layer *layer = &layout->layers[2];
  const int below = fdtd_layer_cells_below(layer, first);
  const int64_t starts[2] = {first * layout->plane, layer->base + below * layer->stride[2]};
  const int64_t lengths[2] = {FDTD_GHOSTS * layout->plane,
                              (fdtd_layer_cells_below(layer, first + FDTD_GHOSTS) - below) *
                                  layer->stride[2]};
  const size_t bytes = engine->grid->real_bytes;
  for (int part = 0; part < layout->parts; part++)
    for (int i = 0; i < 2; i++)
      *FW_APPEND(arena, *pieces, *count) = (struct fw_halo_piece){
          peer, 4 * way + 2 * part + i, (size_t)(part * layout->part + starts[i]) * bytes,
          (size_t)lengths[i] * bytes};
}

fw_status fdtd_create_ghosts(const struct fdtd_engine *engine, struct fdtd_ghosts *ghosts) {
  const struct fdtd_grid *grid = engine->grid;
  const struct fdtd_layout *layout = &engine->layout;
  *ghosts = (struct fdtd_ghosts){engine};
  if (grid->busy_ranks == 1)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  struct fw_halo_plan plan = {0};
  for (int side = 0; side < 2; side++) {
    const int next = grid->rank + (side ? 1 : -1), peer = (next + grid->busy_ranks) % grid->busy_ranks;
    if (next != peer && !fdtd_is_periodic(grid, 2))
      continue;
    add_pieces(engine, &arena, side ? layout->own_end[2] - FDTD_GHOSTS : layout->own_first[2], peer, side,
               &plan.sends, &plan.send_count);
    add_pieces(engine, &arena, side ? layout->own_end[2] : 0, peer, !side, &plan.receives,
               &plan.receive_count);
  }
  return fw_halo_create(engine->device, &plan, &ghosts->halo);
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
    ghosts->wraps[axis] = (struct fdtd_wrap){ghosts->engine->layout, axis};
    for (int index = -FDTD_GHOSTS; index < 0; index++)
      add_ghost(grid, member, index, &ghosts->wraps[axis]);
    for (int index = grid->cells[axis]; index < grid->points[axis] + FDTD_GHOSTS; index++)
      add_ghost(grid, member, index, &ghosts->wraps[axis]);
  }
}

fw_status fdtd_start_ghosts(const struct fdtd_ghosts *ghosts, void *state) {
  return ghosts->halo ? fw_halo_start(ghosts->halo, ghosts->engine->stream, state) : FW_OK;
}

// One axis after the other, each over the whole storage, which fills edges and corners too.
fw_status fdtd_finish_ghosts(const struct fdtd_ghosts *ghosts, void *state) {
  const struct fdtd_engine *engine = ghosts->engine;
  if (ghosts->halo)
    FW_TRY(fw_halo_finish(ghosts->halo, engine->stream));
  for (int axis = 0; axis < 3; axis++) {
    struct fdtd_wrap wrap = ghosts->wraps[axis];
    wrap.state = state;
    FW_TRY(engine->kernels->wrap(engine->stream, &wrap));
  }
  return FW_OK;
}
