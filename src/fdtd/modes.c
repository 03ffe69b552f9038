#include "fdtd/modes.h"

#include <math.h>

static const double degeneracy = 1e-6;

fw_status fdtd_plan_guide(const struct fdtd_grid *grid, const struct fw_node *entry, const char *name,
                          const struct fdtd_region *region, int count, struct fdtd_guide *guide) {
  *guide = (struct fdtd_guide){entry->place, name, .count = count};
  FW_TRY(fdtd_read_direction(grid, entry, &guide->direction));
  for (int axis = 0; axis < 3; axis++) {
    const bool is_normal = axis == guide->direction.axis;
    if (is_normal ? !region->is_thin[axis] : region->first[axis] == region->last[axis])
      return fw_refuse("%s: %s must be a plane across its direction; give it %s along %c",
                       fw_place(entry, "size"), name, is_normal ? "no size" : "a size",
                       fdtd_axis_name(grid, axis));
    if (!is_normal && region->wraps[axis] && grid->has_bloch[axis])
      return fw_refuse("%s: modes are solved without a Bloch phase across them, and bloch has one along %c",
                       entry->place, fdtd_axis_name(grid, axis));
  }
  return FW_OK;
}

// One more mode than is wanted is solved, which completes a degenerate pair.
void fdtd_create_guide(struct fw_arena *arena, const struct fdtd_scene *scene,
                       const struct fdtd_region *region, struct fdtd_guide *guide) {
  fdtd_create_section(arena, scene, region, guide->direction.axis, &guide->section);
  guide->solver = (struct fdtd_eigensolver){arena, &guide->section, FW_NEW(arena, struct fdtd_basis, 1)};
  const int64_t n = 2 * guide->section.points, count = guide->count + 1;
  guide->modes = FW_NEW(arena, struct fdtd_mode, count);
  guide->values = FW_NEW(arena, double, count);
  guide->vectors = FW_NEW(arena, double, count *n);
  for (int i = 0; i < count; i++)
    guide->modes[i] = (struct fdtd_mode){.e = guide->vectors + i * n, .g = FW_NEW(arena, double, n)};
}

void fdtd_share_if_alike(struct fdtd_guide *guide, struct fdtd_guide *other, double frequency) {
  if (guide->count == other->count && fdtd_tune_section(&guide->section, frequency) &&
      fdtd_tune_section(&other->section, frequency) &&
      fdtd_are_sections_alike(&guide->section, &other->section))
    guide->solver.basis = other->solver.basis;
  guide->frequency = other->frequency = 0;
}

// TE is the first of x, y and z that lies across the guide: in the plane of a chip.
static int te_component(const struct fdtd_guide *guide) {
  const struct fdtd_grid *grid = guide->section.scene->grid;
  return fdtd_user_axis(grid, (guide->direction.axis + 1) % 3) >
         fdtd_user_axis(grid, (guide->direction.axis + 2) % 3);
}

// (a, b) becomes (aa a + ab b, ba a + bb b).
static void combine(const struct fdtd_section *section, struct fdtd_mode *a, struct fdtd_mode *b,
                    const double m[4]) {
  double *pairs[2][2] = {{a->e, b->e}, {a->g, b->g}};
  for (int k = 0; k < 2; k++)
    for (int64_t i = 0; i < 2 * section->points; i++) {
      const double first = pairs[k][0][i], second = pairs[k][1][i];
      pairs[k][0][i] = m[0] * first + m[1] * second;
      pairs[k][1][i] = m[2] * first + m[3] * second;
    }
}

// The sign comes from a weight of no symmetry, so that it is the same at other frequencies and ports.
static void normalize(const struct fdtd_guide *guide, struct fdtd_mode *mode) {
  const struct fdtd_section *section = &guide->section;
  FW_LOCAL_ARENA(arena);
  const int64_t width = section->count[0], rows = section->count[1];
  double moment = 0, *across = FW_NEW(&arena, double, width);
  for (int64_t i = 0; i < width; i++)
    across[i] = exp(0.9 * (double)i / (double)width);
  for (int64_t row = 0; row < 2 * rows; row++) {
    const double weight = exp(0.7 * (double)(row % rows) / (double)rows) * (row < rows ? 1 : 0.8);
    for (int64_t i = 0; i < width; i++)
      moment += mode->e[row * width + i] * across[i] * weight;
  }
  const double power = fdtd_section_overlap(section, mode->e, mode->g, -1) * cos(mode->wave_number / 2) / 2;
  const double scale = copysign(1 / sqrt(fabs(power)), moment);
  for (int64_t i = 0; i < 2 * section->points; i++) {
    mode->e[i] *= scale;
    mode->g[i] *= scale;
  }
}

// Any mix of a degenerate pair is a mode. This one carries no cross power, and has the most TE first.
static void polarize(const struct fdtd_guide *guide, struct fdtd_mode *a, struct fdtd_mode *b) {
  const struct fdtd_section *section = &guide->section;
  const int te = te_component(guide);
  const double shared =
      fdtd_section_overlap(section, b->e, a->g, -1) / fdtd_section_overlap(section, a->e, a->g, -1);
  combine(section, a, b, (double[4]){1, 0, -shared, 1});
  normalize(guide, b);
  const double angle =
      atan2(fdtd_section_overlap(section, a->e, b->g, te) + fdtd_section_overlap(section, b->e, a->g, te),
            fdtd_section_overlap(section, a->e, a->g, te) - fdtd_section_overlap(section, b->e, b->g, te)) /
      2;
  combine(section, a, b, (double[4]){cos(angle), sin(angle), -sin(angle), cos(angle)});
  normalize(guide, a);
  normalize(guide, b);
}

fw_status fdtd_solve_guide(struct fdtd_guide *guide, double frequency) {
  struct fdtd_section *section = &guide->section;
  if (guide->frequency == frequency)
    return FW_OK;
  guide->frequency = frequency;
  FW_LOCAL_ARENA(arena);
  if (!fdtd_tune_section(section, frequency))
    return fw_refuse(
        "%s: %s meets a negative eps at frequency %g; modes are solved for dielectrics and pec only",
        guide->place, guide->name, frequency);
  FW_TRY(fdtd_find_eigenpairs(&guide->solver, guide->count + guide->needs_spare, guide->count + 1,
                              guide->values, guide->vectors));
  for (int i = 0; i <= guide->count; i++) {
    struct fdtd_mode *mode = &guide->modes[i];
    const double beta = sqrt(fmax(guide->values[i], 0));
    if (i == guide->count && (beta <= 0 || beta >= 2))
      break;
    if (beta <= 0 || beta >= 2)
      return fw_refuse(
          "%s: at frequency %g only %d of the modes of %s propagate on this grid, and it needs %d; %s",
          guide->place, frequency, i, guide->name, guide->count,
          beta > 0 ? "raise resolution" : "widen it, or ask for fewer");
    guide->found = i + 1;
    mode->wave_number = 2 * asin(beta / 2);
    mode->n_eff = beta / section->w;
    fdtd_section_g(section, mode->e, mode->g, FW_NEW(&arena, double, 3 * section->points));
    for (int64_t j = 0; j < 2 * section->points; j++)
      mode->g[j] /= beta;
    normalize(guide, mode);
    if (i > 0 && guide->values[i - 1] - guide->values[i] < degeneracy * guide->values[i])
      polarize(guide, mode - 1, mode);
  }
  for (struct fdtd_mode *mode = guide->modes; mode < guide->modes + guide->count; mode++)
    mode->te_fraction = fdtd_section_overlap(section, mode->e, mode->e, te_component(guide)) /
                        fdtd_section_overlap(section, mode->e, mode->e, -1);
  return FW_OK;
}

fw_status fdtd_solve_spare_mode(struct fdtd_guide *guide) {
  if (guide->needs_spare)
    return FW_OK;
  const double frequency = guide->frequency;
  guide->needs_spare = true;
  guide->frequency = 0;
  return fdtd_solve_guide(guide, frequency);
}
