#include "lattice/domain.h"

#include "core/ranks.h"
#include "core/slab.h"

#include <math.h>
#include <string.h>

bool lattice_choose_split(const int size[LATTICE_AXES], int ranks, int split[2]) {
  double least = INFINITY;
  for (int along_z = 1; along_z <= size[LATTICE_Z]; along_z++) {
    const int along_t = ranks / along_z;
    if (along_z * along_t != ranks || along_t > size[LATTICE_T])
      continue;
    const int64_t z = fw_divide_up(size[LATTICE_Z], along_z), t = fw_divide_up(size[LATTICE_T], along_t);
    const double planes = (double)((z + 2 * (along_z > 1)) * (t + 2 * (along_t > 1)));
    if (planes < least) {
      least = planes;
      split[0] = along_z;
      split[1] = along_t;
    }
  }
  return isfinite(least);
}

// Patches have even sides, so that a site has one parity in all lanes.
static int patch_side(int extent, int patches) {
  return 2 * (int)fw_divide_up(extent / 2, patches);
}

// The smallest patches that the lanes can cover a plane with; of those, the ones that have the least rim.
static void choose_patches(struct lattice_layout *layout) {
  const int *size = layout->size;
  int64_t least_area = INT64_MAX, least_rim = 0;
  for (int across = 1; across <= layout->lanes; across++) {
    const int width = patch_side(size[LATTICE_X], across),
              height = patch_side(size[LATTICE_Y], layout->lanes / across);
    const int area = width * height;
    const int rim = height * (size[LATTICE_X] % width ? 3 : 1) + width * (size[LATTICE_Y] % height ? 3 : 1);
    if (area < least_area || (area == least_area && rim < least_rim)) {
      least_area = area;
      least_rim = rim;
      layout->stored[LATTICE_X] = width;
      layout->stored[LATTICE_Y] = height;
    }
  }
}

static void add_shift(struct lattice_crossing *crossing, int lane, int shift) {
  crossing->shift[lane] = shift;
  for (int i = 0; i < crossing->shift_count; i++)
    if (crossing->shifts[i] == shift)
      return;
  if (shift)
    crossing->shifts[crossing->shift_count++] = shift;
}

static void cover_plane(struct lattice_layout *layout, struct lattice_patches *patches) {
  choose_patches(layout);
  const int width = layout->stored[LATTICE_X], height = layout->stored[LATTICE_Y];
  const int across = (int)fw_divide_up(layout->size[LATTICE_X], width),
            down = (int)fw_divide_up(layout->size[LATTICE_Y], height);
  layout->patches = patches;
  layout->patches_along_x = across;
  layout->patch_count = across * down;
  const int overlap_x = across * width - layout->size[LATTICE_X],
            overlap_y = down * height - layout->size[LATTICE_Y];
  for (int lane = 0; lane < layout->lanes; lane++) {
    const int x = lane % across, y = lane / across % down;
    patches->origin[LATTICE_X][lane] = x * width;
    patches->origin[LATTICE_Y][lane] = y * height;
    for (int i = 0; i < FW_COUNT_OF(patches->crossings); i++) {
      const int next_x = x + across + i % 3 - 1, next_y = y + down + i / 3 - 1;
      const int turns_x = next_x / across - 1, turns_y = next_y / down - 1;
      patches->crossings[i].lane[lane] = next_x % across + across * (next_y % down);
      add_shift(&patches->crossings[i], lane, (turns_x * overlap_x + turns_y * overlap_y * width) / 2);
    }
  }
}

static void plan_layout(struct lattice_domain *domain, const int size[LATTICE_AXES],
                        enum fw_precision precision) {
  struct lattice_layout *layout = &domain->layouts[precision];
  const bool is_gpu = domain->device->is_gpu;
  memcpy(layout->size, size, sizeof layout->size);
  layout->real_bytes = precision == FW_DOUBLE ? 8 : 4;
  layout->lanes = is_gpu ? 1 : (16 << domain->device->instructions) / layout->real_bytes;
  layout->tile = is_gpu ? LATTICE_WARP : layout->lanes;
  layout->word = is_gpu ? LATTICE_WORD_BYTES / layout->real_bytes : 1;
  cover_plane(layout, &domain->patches[precision]);
  for (int axis = LATTICE_Z; axis <= LATTICE_T; axis++) {
    const struct fw_slab slab = fw_slab_of(size[axis], 1, domain->position[axis], domain->ranks[axis]);
    layout->ghosts[axis] = domain->ranks[axis] > 1;
    layout->stored[axis] = (int)slab.count + 2 * layout->ghosts[axis];
    layout->origin[axis] = (int)slab.first - layout->ghosts[axis];
  }
  layout->plane_sites = layout->stored[LATTICE_X] * layout->stored[LATTICE_Y] / 2;
  layout->plane_stride = (int)fw_round_up(layout->plane_sites, layout->tile / layout->lanes);
  layout->plane_parts = is_gpu ? layout->plane_stride / LATTICE_WARP : 1;
  layout->stride[LATTICE_X] = 1;
  layout->stride[LATTICE_Y] = layout->stored[LATTICE_X];
  layout->stride[LATTICE_Z] = 2 * layout->plane_stride;
  layout->stride[LATTICE_T] = layout->stride[LATTICE_Z] * layout->stored[LATTICE_Z];
  layout->sites = (int)fw_min((int64_t)layout->stride[LATTICE_T] / 2 * layout->stored[LATTICE_T], INT32_MAX);
}

void lattice_domain_plan(struct lattice_domain *domain, const struct fw_device *device,
                         const int size[LATTICE_AXES], const int split[2], int rank) {
  *domain = (struct lattice_domain){.device = device,
                                    .ranks = {1, 1, split[0], split[1]},
                                    .position = {0, 0, rank % split[0], rank / split[0]},
                                    .most_batch = 2};
  plan_layout(domain, size, FW_SINGLE);
  plan_layout(domain, size, FW_DOUBLE);
}

static size_t plane_sums_bytes(const struct lattice_domain *domain) {
  const struct lattice_layout *layout = domain->layouts;
  return sizeof(lattice_sums) * (size_t)domain->most_batch * (size_t)lattice_owned(layout, LATTICE_Z) *
         (size_t)lattice_owned(layout, LATTICE_T);
}

double lattice_domain_bytes(const struct lattice_domain *domain) {
  return (double)plane_sums_bytes(domain) * (domain->layouts->plane_parts + 1);
}

fw_status lattice_domain_create(struct lattice_domain *domain) {
  const struct fw_device *device = domain->device;
  const struct lattice_layout *layout = domain->layouts;
  domain->exact = FW_PICK_KERNELS(lattice_exact_kernels, device->instructions, FW_DOUBLE);
  domain->all_planes =
      FW_NEW(device->arena, double, LATTICE_SUMS * layout->size[LATTICE_Z] * layout->size[LATTICE_T]);
  FW_TRY(
      fw_device_allocate(device, &domain->partials, plane_sums_bytes(domain) * (size_t)layout->plane_parts));
  FW_TRY(fw_device_allocate(device, &domain->folded, plane_sums_bytes(domain)));
  FW_TRY(fw_staging_allocate(device, &domain->plane_sums, plane_sums_bytes(domain)));
  return fw_stream_create(device, &domain->stream);
}

double lattice_volume(const struct lattice_domain *domain) {
  const int *size = domain->layouts->size;
  return (double)size[LATTICE_X] * size[LATTICE_Y] * size[LATTICE_Z] * size[LATTICE_T];
}

int lattice_rank_beside(const struct lattice_domain *domain, int dz, int dt) {
  const int *ranks = domain->ranks, *position = domain->position;
  return (position[LATTICE_Z] + ranks[LATTICE_Z] + dz) % ranks[LATTICE_Z] +
         ranks[LATTICE_Z] * ((position[LATTICE_T] + ranks[LATTICE_T] + dt) % ranks[LATTICE_T]);
}

struct lattice_launch lattice_launch_on(struct lattice_domain *domain, enum fw_precision precision,
                                        int parity, int batch) {
  const struct lattice_layout *layout = &domain->layouts[precision];
  const struct lattice_region owned = {layout->ghosts[LATTICE_Z],
                                       layout->ghosts[LATTICE_T],
                                       lattice_owned(layout, LATTICE_Z),
                                       lattice_owned(layout, LATTICE_T),
                                       1,
                                       1};
  domain->was_backward = !domain->was_backward; // no result depends on it
  return (struct lattice_launch){domain->stream, *layout, owned, parity, batch, domain->was_backward};
}

fw_status lattice_run_on(lattice_kernel *kernel, struct lattice_launch launch, struct lattice_region region,
                         const void *operands) {
  launch.region = region;
  return region.z_count > 0 && region.t_count > 0 ? kernel(&launch, operands) : FW_OK;
}

// Leaves domain->plane_sums as [member][groups], each group being `planes` owned planes.
static fw_status fetch_sums(struct lattice_domain *domain, const struct lattice_launch *launch, int groups,
                            int planes) {
  FW_TRY(domain->exact->fold(domain->stream, domain->partials, launch->batch * groups,
                             planes * launch->layout.plane_parts, domain->folded));
  FW_TRY(fw_stream_copy(domain->stream, domain->plane_sums, domain->folded,
                        (size_t)(launch->batch * groups) * sizeof(lattice_sums)));
  return fw_stream_wait(domain->stream);
}

static void add_sums(double *sums, const double *rows, int64_t row) {
  for (int k = 0; k < LATTICE_SUMS; k++)
    sums[k] += rows[row * LATTICE_SUMS + k];
}

fw_status lattice_member_sums(struct lattice_domain *domain, const struct lattice_launch *launch,
                              lattice_sums *sums) {
  const int slices = lattice_owned(&launch->layout, LATTICE_T);
  FW_TRY(fetch_sums(domain, launch, slices, lattice_owned(&launch->layout, LATTICE_Z)));
  memset(sums, 0, (size_t)launch->batch * sizeof *sums);
  for (int row = 0; row < launch->batch * slices; row++)
    add_sums(sums[row / slices], domain->plane_sums, row);
  return fw_sum_over_ranks(*sums, launch->batch * LATTICE_SUMS);
}

// Each plane's sums come from one rank and meet only zeros from the others, so that joining them is exact.
fw_status lattice_sum(struct lattice_domain *domain, lattice_kernel *kernel, struct lattice_launch launch,
                      const void *operands, lattice_sums *slices, lattice_sums total) {
  const struct lattice_layout *layout = &launch.layout;
  const struct lattice_region region = launch.region;
  const int depth = layout->size[LATTICE_Z], planes = depth * layout->size[LATTICE_T];
  launch.partials = domain->partials;
  FW_TRY(lattice_run_on(kernel, launch, region, operands));
  FW_TRY(fetch_sums(domain, &launch, lattice_owned(layout, LATTICE_Z) * lattice_owned(layout, LATTICE_T), 1));
  memset(domain->all_planes, 0, (size_t)planes * sizeof(lattice_sums));
  for (int member = 0; member < launch.batch; member++)
    for (int t = region.t; t < region.t + region.t_count; t++)
      for (int z = region.z; z < region.z + region.z_count; z++) {
        const int64_t plane = z + layout->origin[LATTICE_Z] + depth * (t + layout->origin[LATTICE_T]);
        add_sums(domain->all_planes + plane * LATTICE_SUMS, domain->plane_sums,
                 lattice_partials_of_plane(layout, member, z, t) / layout->plane_parts);
      }
  FW_TRY(fw_sum_over_ranks(domain->all_planes, planes * LATTICE_SUMS));
  memset(total, 0, sizeof(lattice_sums));
  for (int plane = 0; plane < planes; plane++) {
    add_sums(total, domain->all_planes, plane);
    if (slices)
      add_sums(slices[plane / depth], domain->all_planes, plane);
  }
  return FW_OK;
}
