#include "blackhole/sweep.h"

#include "blackhole/parameters.h"
#include "core/log.h"

#include <math.h>

enum { MOST_SCENES = 1000000 };

static const char spin_path[] = "/sweep/spin", inclination_path[] = "/sweep/inclination";

double bh_isco(double spin) {
  const double z1 = 1 + cbrt((1 - spin) * (1 + spin)) * (cbrt(1 + spin) + cbrt(1 - spin));
  const double z2 = sqrt(3 * spin * spin + z1 * z1);
  // Bardeen's 3 - z1, without its cancellation at small spin: (z1 - 1)^3 = (1 - a^2)(3 z1 - 1) rearranged.
  const double gap = spin * spin * (3 * z1 - 1) / (z1 * z1);
  return 3 + z2 - copysign(sqrt(gap * (3 + z1 + 2 * z2)), spin);
}

static fw_status read_hole(const struct fw_node *given, double spin, struct bh_scene *scene) {
  const double isco = bh_isco(spin), r_out = fw_number(given, "disk.r_out");
  const double r_in = fw_word(given, "disk.r_in") == 0 ? isco : fw_number(given, "disk.r_in");
  if (r_out <= isco)
    return fw_refuse("%s: disk.r_out takes a number above %.10g, the ISCO at spin %.10g, not %.10g",
                     fw_place(given, "disk.r_out"), isco, spin, r_out);
  // An ISCO that was printed with ten digits, here or by another program, may lie a little inside this one.
  if (r_in < isco * (1 - 1e-9) || r_in >= r_out)
    return fw_refuse("%s: disk.r_in takes isco or a number in [%.10g, %.10g), from the ISCO at spin %.10g to "
                     "disk.r_out, not %.10g",
                     fw_place(given, "disk.r_in"), isco, r_out, spin, r_in);
  *scene = (struct bh_scene){.spin = spin,
                             .horizon = 1 + sqrt((1 - spin) * (1 + spin)),
                             .r_in = fmax(r_in, isco),
                             .r_out = r_out,
                             .emissivity_exponent = fw_number(given, "disk.emissivity_exponent"),
                             .isco_root = sqrt(isco),
                             .log_isco = log(isco)};
  for (int k = 0; k < 3; k++) {
    const double root = 2 * cos((acos(-spin) + 2 * M_PI * k) / 3);
    scene->root_gaps[k] = scene->isco_root - root;
    scene->root_weights[k] = root - spin;
  }
  return FW_OK;
}

static bool is_swept(const struct fw_node *list) {
  return !list->is_lone || list->items[0]->kind == FW_MAP;
}

static void say_sweep(const struct bh_sweep *sweep) {
  const struct bh_scene *first = sweep->scenes;
  if (sweep->has_axes)
    fw_say("a sweep of %ld spins by %ld inclinations; the disk reaches to %g r_g", sweep->spin_count,
           sweep->inclination_count, first->r_out);
  else
    fw_say("spin %.10g, seen %.10g degrees from the axis; the disk reaches from %g to %g r_g", first->spin,
           sweep->inclinations[0], first->r_in, first->r_out);
}

fw_status bh_read_sweep(struct fw_job *job, struct bh_sweep *sweep) {
  const struct fw_node *given = job->parameters;
  FW_TRY(bh_read_values(job->arena, given, "spin", &sweep->spins, &sweep->spin_count));
  FW_TRY(bh_read_values(job->arena, given, "inclination", &sweep->inclinations, &sweep->inclination_count));
  sweep->count = sweep->spin_count * sweep->inclination_count;
  if (sweep->count > MOST_SCENES)
    return fw_refuse("%s: a sweep takes at most %d pairs of spin and inclination, not %ld",
                     fw_place(given, "spin"), MOST_SCENES, sweep->count);
  sweep->has_axes = is_swept(fw_find(given, "spin")) || is_swept(fw_find(given, "inclination"));
  struct bh_scene *scene = sweep->scenes = FW_NEW(job->arena, struct bh_scene, sweep->count);
  for (int64_t i = 0; i < sweep->spin_count; i++) {
    struct bh_scene hole;
    FW_TRY(read_hole(given, sweep->spins[i], &hole));
    for (int64_t j = 0; j < sweep->inclination_count; j++) {
      hole.sine = sin(sweep->inclinations[j] * (M_PI / 180));
      hole.cosine = sin((90 - sweep->inclinations[j]) * (M_PI / 180));
      *scene++ = hole;
    }
  }
  say_sweep(sweep);
  return FW_OK;
}

struct fw_sheet *bh_add_sheet(struct fw_job *job, const struct bh_sweep *sweep, struct fw_sheet sheet) {
  sheet.rows *= sweep->count;
  sheet.leading_axis_count = sweep->has_axes ? 2 : 0;
  sheet.leading_axes[0] =
      (struct fw_array){spin_path, "1", "a/M", FW_FLOAT64, 1, {sweep->spin_count}, .data = sweep->spins};
  sheet.leading_axes[1] = (struct fw_array){
      inclination_path,           "deg", "from the disk's axis", FW_FLOAT64, 1, {sweep->inclination_count},
      .data = sweep->inclinations};
  return fw_add_sheet(job, &sheet);
}

void bh_add_scene_values(struct fw_contents *results, const struct bh_sweep *sweep, const char *path,
                         const char *units, const char *description, double *values) {
  fw_add_array(results, (struct fw_array){path,
                                          units,
                                          description,
                                          FW_FLOAT64,
                                          sweep->has_axes ? 2 : 0,
                                          {sweep->spin_count, sweep->inclination_count},
                                          {spin_path, inclination_path},
                                          .data = values});
}
