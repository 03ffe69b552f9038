#include "lattice/exchange.h"

#include "core/ranks.h"
#include "core/slab.h"

#include <string.h>

// A halo serves all memory of one shape. That of half spinors has no sides.
struct lattice_known_halo {
  size_t plane_bytes;
  lattice_sides sides[LATTICE_ARRAYS];
  struct fw_halo *halo;
};

enum { SIDE_COUNT = 9 }; // with the block itself in the middle

static int side_number(int dz, int dt) {
  return 4 + dz + 3 * dt;
}

static int side_along(int axis, int sign) {
  return axis == LATTICE_Z ? side_number(sign, 0) : side_number(0, sign);
}

static int rank_at(const struct lattice_domain *domain, int side) {
  return lattice_rank_beside(domain, side % 3 - 1, side / 3 - 1);
}

static int opposite(int side) {
  return SIDE_COUNT - 1 - side;
}

lattice_sides lattice_side_ahead(int axis) {
  return axis < LATTICE_Z ? 0 : 1 << side_along(axis, 1);
}

// A plaquette holds a link of a block that is not ahead along the link, and is a step away along at most one
// other axis.
lattice_sides lattice_sides_of_links(int axis) {
  lattice_sides sides = 0;
  for (int dt = -1; dt <= 1; dt++)
    for (int dz = -1; dz <= 1; dz++)
      if ((dz || dt) && (axis == LATTICE_Z ? dz <= 0 : axis == LATTICE_T ? dt <= 0 : !dz || !dt))
        sides |= 1 << side_number(dz, dt);
  return sides;
}

// The stored planes along an axis that face one way, or with `depth` 0 the ghosts there. Sign 0 is all owned.
static struct fw_slab facing(const struct lattice_layout *layout, int axis, int sign, int depth) {
  if (sign == 0)
    return (struct fw_slab){layout->ghosts[axis], lattice_owned(layout, axis)};
  return (struct fw_slab){sign < 0 ? depth : layout->stored[axis] - 1 - depth, layout->ghosts[axis]};
}

static struct fw_halo_piece piece_facing(const struct lattice_domain *domain, size_t plane_bytes, int array,
                                         int side, int depth, int tag) {
  const struct lattice_layout *layout = domain->layouts;
  const struct fw_slab z = facing(layout, LATTICE_Z, side % 3 - 1, depth),
                       t = facing(layout, LATTICE_T, side / 3 - 1, depth);
  const size_t slice_bytes = (size_t)layout->stored[LATTICE_Z] * plane_bytes;
  const size_t slice = (size_t)((int64_t)array * layout->stored[LATTICE_T] + t.first);
  return (struct fw_halo_piece){rank_at(domain, side),
                                tag,
                                slice * slice_bytes + (size_t)z.first * plane_bytes,
                                t.count ? (size_t)z.count * plane_bytes : 0,
                                (size_t)t.count,
                                slice_bytes};
}

static void add_pieces(struct fw_arena *arena, struct fw_halo_plan *plan, struct fw_halo_piece send,
                       struct fw_halo_piece receive) {
  if (!send.bytes) // along an axis that is not split
    return;
  *FW_APPEND(arena, plan->sends, plan->send_count) = send;
  *FW_APPEND(arena, plan->receives, plan->receive_count) = receive;
}

static void plan_ghosts(const struct lattice_domain *domain, const struct lattice_known_halo *shape,
                        struct fw_halo_plan *plan) {
  for (int array = 0; array < LATTICE_ARRAYS; array++)
    for (int side = 0, tag = array * SIDE_COUNT; side < SIDE_COUNT; side++, tag++)
      if (shape->sides[array] >> side & 1)
        add_pieces(domain->device->arena, plan,
                   piece_facing(domain, shape->plane_bytes, array, opposite(side), 1, tag),
                   piece_facing(domain, shape->plane_bytes, array, side, 0, tag));
}

static struct fw_halo_piece face_piece(const struct lattice_domain *domain, size_t plane_bytes, int axis,
                                       int sign, bool is_received) {
  const struct lattice_layout *layout = domain->layouts;
  return (struct fw_halo_piece){rank_at(domain, side_along(axis, sign)),
                                side_along(axis, is_received ? sign : -sign),
                                (size_t)lattice_face_start(layout, axis, sign, is_received) * plane_bytes,
                                (size_t)lattice_face_planes(layout, axis) * plane_bytes};
}

static void plan_faces(const struct lattice_domain *domain, const struct lattice_known_halo *shape,
                       struct fw_halo_plan *plan) {
  for (int axis = LATTICE_Z; axis <= LATTICE_T; axis++)
    for (int sign = -1; sign <= 1; sign += 2)
      add_pieces(domain->device->arena, plan, face_piece(domain, shape->plane_bytes, axis, -sign, false),
                 face_piece(domain, shape->plane_bytes, axis, sign, true));
}

typedef void halo_planner(const struct lattice_domain *domain, const struct lattice_known_halo *shape,
                          struct fw_halo_plan *plan);

static fw_status find_halo(struct lattice_domain *domain, halo_planner *planner,
                           struct lattice_known_halo *wanted) {
  for (int64_t i = 0; i < domain->halo_count; i++) {
    const struct lattice_known_halo *known = &domain->halos[i];
    if (known->plane_bytes == wanted->plane_bytes &&
        memcmp(known->sides, wanted->sides, sizeof known->sides) == 0) {
      *wanted = *known;
      return FW_OK;
    }
  }
  struct fw_halo_plan plan = {0};
  planner(domain, wanted, &plan);
  FW_TRY(fw_halo_create(domain->device, &plan, &wanted->halo));
  *FW_APPEND(domain->device->arena, domain->halos, domain->halo_count) = *wanted;
  return FW_OK;
}

// The owned planes that touch no ghost.
static struct lattice_region interior_of(const struct lattice_launch *launch) {
  const int z = launch->layout.ghosts[LATTICE_Z], t = launch->layout.ghosts[LATTICE_T];
  const struct lattice_region all = launch->region;
  return (struct lattice_region){
      all.z + z, all.t + t, (int)fw_max(all.z_count - 2 * z, 0), (int)fw_max(all.t_count - 2 * t, 0), 1, 1};
}

// The first and the last slice, and then the first and the last plane of the slices between.
static fw_status run_on_rim(lattice_kernel *kernel, struct lattice_launch launch, const void *operands) {
  const struct lattice_region all = launch.region, inner = interior_of(&launch);
  const struct lattice_region rims[] = {
      {all.z, all.t, all.z_count, all.t_count - inner.t_count, 1, all.t_count - 1},
      {all.z, inner.t, all.z_count - inner.z_count, inner.t_count, all.z_count - 1, 1},
  };
  for (int i = 0; i < FW_COUNT_OF(rims); i++)
    FW_TRY(lattice_run_on(kernel, launch, rims[i], operands));
  return FW_OK;
}

// `kernel` may be NULL.
static fw_status exchange_behind_interior(struct lattice_domain *domain, struct fw_halo *halo, void *memory,
                                          lattice_kernel *kernel, struct lattice_launch launch,
                                          const void *operands) {
  FW_TRY(fw_halo_start(halo, domain->stream, memory));
  if (kernel)
    FW_TRY(lattice_run_on(kernel, launch, interior_of(&launch), operands));
  return fw_halo_finish(halo, domain->stream);
}

fw_status lattice_run_and_share(struct lattice_domain *domain, lattice_kernel *kernel,
                                struct lattice_launch launch, const void *operands, void *arrays,
                                struct lattice_ghosts ghosts) {
  if (fw_ranks() == 1 || !ghosts.sides[0])
    return kernel ? kernel(&launch, operands) : FW_OK;
  struct lattice_known_halo known = {lattice_plane_bytes(&launch.layout, ghosts.reals)};
  memcpy(known.sides, ghosts.sides, sizeof known.sides);
  FW_TRY(find_halo(domain, plan_ghosts, &known));
  if (kernel)
    FW_TRY(run_on_rim(kernel, launch, operands));
  return exchange_behind_interior(domain, known.halo, arrays, kernel, launch, operands);
}

fw_status lattice_refresh_ghosts(struct lattice_domain *domain, enum fw_precision precision, void *arrays,
                                 struct lattice_ghosts ghosts) {
  const struct lattice_launch launch = {.layout = domain->layouts[precision]};
  return lattice_run_and_share(domain, NULL, launch, NULL, arrays, ghosts);
}

size_t lattice_faces_bytes(const struct lattice_layout *layout, int reals) {
  const int planes = lattice_face_planes(layout, LATTICE_Z) + lattice_face_planes(layout, LATTICE_T);
  return 4 * (size_t)planes * lattice_plane_bytes(layout, reals);
}

fw_status lattice_share_and_hop(struct lattice_domain *domain, const struct lattice_hop_kernels *kernels,
                                struct lattice_launch launch, const struct lattice_hop *hop) {
  if (fw_ranks() == 1)
    return kernels->inner(&launch, hop);
  struct lattice_known_halo known = {lattice_plane_bytes(&launch.layout, launch.batch * kernels->half_reals)};
  FW_TRY(find_halo(domain, plan_faces, &known));
  struct lattice_launch on_input = launch;
  on_input.parity ^= 1;
  on_input.partials = NULL;
  FW_TRY(run_on_rim(kernels->project_faces, on_input, hop));
  FW_TRY(exchange_behind_interior(domain, known.halo, hop->faces, kernels->inner, launch, hop));
  return run_on_rim(kernels->on_rim, launch, hop);
}
