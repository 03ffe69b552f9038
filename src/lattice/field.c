#include "lattice/field.h"

#include <string.h>

size_t lattice_field_bytes(const struct lattice_layout *layout, int reals) {
  return LATTICE_ARRAYS * lattice_array_bytes(layout, reals);
}

fw_status lattice_field_create(struct lattice_field *field, struct lattice_domain *domain,
                               enum fw_precision precision) {
  *field =
      (struct lattice_field){domain, precision, &domain->layouts[precision],
                             FW_PICK_KERNELS(lattice_gauge_kernels, domain->device->instructions, precision)};
  return fw_device_allocate(domain->device, &field->links,
                            lattice_field_bytes(field->layout, LATTICE_LINK_REALS));
}

char *lattice_array(const struct lattice_field *field, int mu, int parity) {
  return field->links + (size_t)(2 * mu + parity) * lattice_array_bytes(field->layout, LATTICE_LINK_REALS);
}

struct lattice_launch lattice_launch_on_links(const struct lattice_field *field) {
  return lattice_launch_on(field->domain, field->precision, LATTICE_BOTH_PARITIES, LATTICE_ARRAYS);
}

struct lattice_launch lattice_launch_on_sites(const struct lattice_field *field) {
  return lattice_launch_on(field->domain, field->precision, LATTICE_BOTH_PARITIES, 2);
}

// Between `count` planes in file order and the same in the staging buffer, which has them array by array.
FW_INLINE void reorder_plane(const struct lattice_field *field, int plane, int count, int parity_at_origin,
                             char *values, bool is_put, size_t real_bytes) {
  const struct lattice_layout *layout = field->layout;
  const int width = layout->stored[LATTICE_X], tile = layout->tile, word = layout->word;
  const size_t plane_bytes = lattice_plane_bytes(layout, LATTICE_LINK_REALS);
  size_t offsets[LATTICE_LINK_REALS];
  for (int k = 0; k < LATTICE_LINK_REALS; k++)
    offsets[k] = (size_t)lattice_real_offset(tile, word, k) * real_bytes;
  for (int in_patch = 0; in_patch < 2 * layout->plane_sites; in_patch++)
    for (int lane = 0; lane < (is_put ? layout->lanes : layout->patch_count); lane++) {
      const int x = (in_patch % width + layout->patches->origin[LATTICE_X][lane]) % layout->size[LATTICE_X];
      const int y = (in_patch / width + layout->patches->origin[LATTICE_Y][lane]) % layout->size[LATTICE_Y];
      const int64_t first =
          lattice_first_real(tile, word, in_patch / 2 * layout->lanes + lane, LATTICE_LINK_REALS, 1, 0);
      const int64_t site = x + layout->size[LATTICE_X] * (y + (int64_t)layout->size[LATTICE_Y] * plane);
      char *value = values + (size_t)site * LATTICE_SITE_REALS * real_bytes;
      for (int array = (parity_at_origin + x + y + plane) % 2; array < LATTICE_ARRAYS; array += 2) {
        char *link =
            field->staging + (size_t)(array * count + plane) * plane_bytes + (size_t)first * real_bytes;
        for (int k = 0; k < LATTICE_LINK_REALS; k++, value += real_bytes)
          memcpy(is_put ? link + offsets[k] : value, is_put ? value : link + offsets[k], real_bytes);
      }
    }
}

static void reorder(const struct lattice_field *field, int count, int parity_at_origin, char *values,
                    bool is_put) {
#pragma omp parallel for
  for (int plane = 0; plane < count; plane++)
    if (field->precision == FW_DOUBLE)
      reorder_plane(field, plane, count, parity_at_origin, values, is_put, sizeof(double));
    else
      reorder_plane(field, plane, count, parity_at_origin, values, is_put, sizeof(float));
}

static fw_status move_planes(struct lattice_field *field, int z, int t, int count, char *values,
                             bool is_put) {
  const struct lattice_layout *layout = field->layout;
  const size_t plane_bytes = lattice_plane_bytes(layout, LATTICE_LINK_REALS),
               bytes = (size_t)count * plane_bytes;
  const int plane =
      z - layout->origin[LATTICE_Z] + layout->stored[LATTICE_Z] * (t - layout->origin[LATTICE_T]);
  if (!field->staging)
    FW_TRY(fw_staging_allocate(field->domain->device, &field->staging,
                               LATTICE_ARRAYS * plane_bytes * (size_t)lattice_owned(layout, LATTICE_Z)));
  if (is_put)
    reorder(field, count, z + t, values, true);
  for (int array = 0; array < LATTICE_ARRAYS; array++) {
    char *on_device = lattice_array(field, array / 2, array % 2) + (size_t)plane * plane_bytes;
    char *staged = field->staging + (size_t)array * bytes;
    FW_TRY(fw_stream_copy(field->domain->stream, is_put ? on_device : staged, is_put ? staged : on_device,
                          bytes));
  }
  FW_TRY(fw_stream_wait(field->domain->stream));
  if (!is_put)
    reorder(field, count, z + t, values, false);
  return FW_OK;
}

fw_status lattice_get_planes(struct lattice_field *field, int z, int t, int count, void *values) {
  return move_planes(field, z, t, count, values, false);
}

fw_status lattice_put_planes(struct lattice_field *field, int z, int t, int count, const void *values) {
  return move_planes(field, z, t, count, (char *)values, true);
}

static struct lattice_ghosts ghosts_of_links(void) {
  struct lattice_ghosts ghosts = {LATTICE_LINK_REALS};
  for (int array = 0; array < LATTICE_ARRAYS; array++)
    ghosts.sides[array] = lattice_sides_of_links(array / 2);
  return ghosts;
}

fw_status lattice_refresh_field(const struct lattice_field *field) {
  return lattice_refresh_ghosts(field->domain, field->precision, field->links, ghosts_of_links());
}

fw_status lattice_change_links(const struct lattice_field *field, lattice_kernel *kernel,
                               const void *operands) {
  return lattice_run_and_share(field->domain, kernel, lattice_launch_on_links(field), operands, field->links,
                               ghosts_of_links());
}

fw_status lattice_copy_field(const struct lattice_field *to, const struct lattice_field *from) {
  if (to->precision == from->precision)
    return fw_stream_copy(to->domain->stream, to->links, from->links,
                          lattice_field_bytes(to->layout, LATTICE_LINK_REALS));
  return lattice_change_links(to, to->kernels->convert,
                              &(struct lattice_conversion){to->links, from->links, *from->layout});
}
