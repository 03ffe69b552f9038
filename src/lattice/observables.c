#include "lattice/observables.h"

#include <math.h>
#include <string.h>

fw_status lattice_plaquettes(const struct lattice_field *field, struct lattice_complex twist,
                             struct lattice_plaquettes *plaquettes) {
  lattice_sums sums;
  FW_TRY(lattice_sum(field->domain, field->kernels->plaquettes, lattice_launch_on_sites(field),
                     &(struct lattice_links){field->links, twist}, NULL, sums));
  const double volume = lattice_volume(field->domain);
  const double spatial = sums[LATTICE_SPATIAL_SUM] / (9 * volume),
               temporal = sums[LATTICE_TEMPORAL_SUM] / (9 * volume);
  *plaquettes = (struct lattice_plaquettes){(spatial + temporal) / 2, spatial, temporal,
                                            sums[LATTICE_TRACE_SUM] / (12 * volume)};
  return FW_OK;
}

fw_status lattice_clover(const struct lattice_field *field, double *energy, double *charge) {
  lattice_sums sums;
  FW_TRY(lattice_sum(field->domain, field->kernels->clover, lattice_launch_on_sites(field),
                     &(struct lattice_links){field->links}, NULL, sums));
  *energy = sums[LATTICE_ENERGY_SUM] / lattice_volume(field->domain);
  *charge = sums[LATTICE_CHARGE_SUM] / (4 * M_PI * M_PI);
  return FW_OK;
}

// Two slices of both parities: the lines that leave, and those that arrive.
size_t lattice_polyakov_bytes(const struct lattice_layout *layout) {
  return 4 * lattice_plane_bytes(layout, LATTICE_LINK_REALS) * (size_t)layout->stored[LATTICE_Z];
}

fw_status lattice_polyakov_create(struct lattice_polyakov *polyakov, const struct lattice_field *field) {
  const struct lattice_domain *domain = field->domain;
  const size_t half = lattice_polyakov_bytes(field->layout) / 2;
  struct fw_halo_piece send = {lattice_rank_beside(domain, 0, 1), 0, 0, half};
  struct fw_halo_piece receive = {lattice_rank_beside(domain, 0, -1), 0, half, half};
  polyakov->field = field;
  FW_TRY(fw_halo_create(domain->device, &(struct fw_halo_plan){&send, &receive, 1, 1}, &polyakov->passing));
  return fw_device_allocate(domain->device, &polyakov->lines, 2 * half);
}

fw_status lattice_polyakov_loop(const struct lattice_polyakov *polyakov, struct lattice_complex *loop) {
  const struct lattice_field *field = polyakov->field;
  struct lattice_domain *domain = field->domain;
  const int turn = domain->position[LATTICE_T], last_turn = domain->ranks[LATTICE_T] - 1;
  const struct lattice_lines lines = {polyakov->lines, field->links,
                                      turn ? polyakov->lines + lattice_polyakov_bytes(field->layout) / 2
                                           : NULL};
  struct lattice_launch launch = lattice_launch_on_sites(field);
  launch.region.t_count = 1;
  for (int round = 0; round < last_turn; round++) {
    if (round == turn)
      FW_TRY(field->kernels->polyakov(&launch, &lines));
    FW_TRY(fw_halo_start(polyakov->passing, domain->stream, polyakov->lines));
    FW_TRY(fw_halo_finish(polyakov->passing, domain->stream));
  }
  launch.region.t_count = turn == last_turn;
  lattice_sums sums;
  FW_TRY(lattice_sum(domain, field->kernels->polyakov, launch, &lines, NULL, sums));
  const double traces = 3 * lattice_volume(domain) / field->layout->size[LATTICE_T];
  *loop = (struct lattice_complex){sums[0] / traces, sums[1] / traces};
  return FW_OK;
}

static size_t line_bytes(const struct lattice_layout *layout) {
  return 2 * lattice_array_bytes(layout, LATTICE_LINK_REALS);
}

size_t lattice_wilson_scratch_bytes(const struct lattice_layout *layout, int time) {
  return (size_t)(time + 3) * line_bytes(layout);
}

// out(x) = U_mu(x) line(x + mu).
static fw_status prolong(const struct lattice_field *field, char *out, const char *line, int mu) {
  const struct lattice_launch launch = lattice_launch_on_sites(field);
  const lattice_sides ahead = lattice_side_ahead(mu);
  FW_TRY(lattice_refresh_ghosts(field->domain, field->precision, (char *)line,
                                (struct lattice_ghosts){LATTICE_LINK_REALS, {ahead, ahead}}));
  return field->kernels->prolong(&launch, &(struct lattice_lines){out, field->links, line, .mu = mu});
}

static void swap(char **a, char **b) {
  char *kept = *a;
  *a = *b;
  *b = kept;
}

static fw_status prolong_in_place(const struct lattice_field *field, char **line, char **spare, int mu) {
  swap(line, spare);
  return prolong(field, *line, *spare, mu);
}

static fw_status copy_links(const struct lattice_field *field, char *line, int mu) {
  return fw_stream_copy(field->domain->stream, line, lattice_array(field, mu, 0), line_bytes(field->layout));
}

// A rectangle is two paths to its far corner: through space first, kept for each T and made longer with R;
// and through time first, made longer with T. Neither reaches past the next plane, whatever the loop's size.
static fw_status add_loops_along(const struct lattice_field *field, int mu, int space, int time, char **lines,
                                 double *loops) {
  char **space_first = lines, **straight = &lines[time], **time_first = &lines[time + 1],
       **spare = &lines[time + 2];
  FW_TRY(copy_links(field, *straight, mu));
  for (int t = 0; t < time; t++)
    FW_TRY(t ? prolong(field, space_first[t], space_first[t - 1], LATTICE_T)
             : copy_links(field, space_first[0], LATTICE_T));
  for (int r = 0; r < space; r++) {
    if (r)
      FW_TRY(prolong_in_place(field, straight, spare, mu));
    for (int t = 0; t < time; t++) {
      FW_TRY(prolong_in_place(field, &space_first[t], spare, mu));
      FW_TRY(t ? prolong_in_place(field, time_first, spare, LATTICE_T)
               : prolong(field, *time_first, *straight, LATTICE_T));
      lattice_sums sums;
      FW_TRY(lattice_sum(field->domain, field->kernels->close_lines, lattice_launch_on_sites(field),
                         &(struct lattice_lines){.line = space_first[t], .other_line = *time_first}, NULL,
                         sums));
      loops[r * time + t] += sums[0] / (9 * lattice_volume(field->domain));
    }
  }
  return FW_OK;
}

fw_status lattice_wilson_loops(const struct lattice_field *field, int space, int time, char *scratch,
                               double *loops) {
  FW_LOCAL_ARENA(arena);
  char **lines = FW_NEW(&arena, char *, time + 3);
  for (int i = 0; i < time + 3; i++)
    lines[i] = scratch + (size_t)i * line_bytes(field->layout);
  memset(loops, 0, (size_t)(space * time) * sizeof *loops);
  for (int mu = 0; mu < LATTICE_T; mu++)
    FW_TRY(add_loops_along(field, mu, space, time, lines, loops));
  return FW_OK;
}
