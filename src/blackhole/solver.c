// A thin disk around a Kerr black hole. All results are sheets, so there is no state beside the driver's.
#include "blackhole/parameters.h"
#include "blackhole/setup.h"
#include "core/inline.h"
#include "core/log.h"

#include <math.h>

static const struct bh_part *const parts[] = {&bh_image_part, &bh_points_part, &bh_line_profile_part,
                                              &bh_spectrum_part, &bh_disk_part};

struct blackhole {
  struct bh_setup setup;
  void *parts[FW_COUNT_OF(parts)]; // NULL for those that the case lacks
};

static fw_status read_method(struct bh_setup *setup) {
  struct fw_node *given = setup->job->parameters;
  setup->method = (enum bh_method)fw_word(given, "method");
  setup->steps = (int)fw_integer(given, "steps");
  for (int64_t i = 0; i < setup->sweep.spin_count; i++)
    if (setup->method != BH_ANALYTIC && setup->sweep.spins[i] != 0)
      return fw_refuse("%s: method %s takes spin 0 only, not %g; method analytic takes any spin in (-1, 1)",
                       fw_place(given, "method"), fw_text(given, "method"), setup->sweep.spins[i]);
  const bool has_image = fw_find(given, "image"), has_points = fw_find(given, "points");
  if (!(setup->method == BH_PIXEL && has_image) && !(setup->method != BH_ANALYTIC && has_points))
    fw_drop_key(given, "steps", "no ray of this case is integrated by itself");
  if (setup->method != BH_ANALYTIC && !has_image && !has_points)
    fw_drop_key(given, "method", "line profiles and spectra always use the closed form");
  return FW_OK;
}

static fw_status check_emissivity(const struct bh_setup *setup) {
  const struct bh_scene *scene = setup->sweep.scenes;
  const double q = scene->emissivity_exponent;
  const char *place = fw_place(setup->job->parameters, "disk.emissivity_exponent");
  if (q > 0)
    fw_warn("%s: with emissivity_exponent %g the emission grows outwards, as r^%g; what other codes call an "
            "index of %g is %g here",
            place, q, q, q, -q);
  const double brightest = q > 0 ? scene->r_out : scene->r_in;
  if (setup->real == FW_FLOAT32 && fabs(q) * log10(brightest) > 20)
    return fw_refuse("%s: r^%g at %g r_g is beyond single precision; use precision: double", place, q,
                     brightest);
  return FW_OK;
}

static fw_status plan(struct fw_job *job, void **context) {
  struct blackhole *self = *context = FW_NEW(job->arena, struct blackhole, 1);
  struct bh_setup *setup = &self->setup;
  const enum fw_precision precision = (enum fw_precision)fw_word(job->parameters, "precision");
  setup->job = job;
  setup->kernels = FW_PICK_KERNELS(blackhole_kernels, job->device.instructions, precision);
  setup->real = precision == FW_SINGLE ? FW_FLOAT32 : FW_FLOAT64;
  FW_TRY(bh_read_sweep(job, &setup->sweep));
  FW_TRY(read_method(setup));
  FW_TRY(check_emissivity(setup));
  bh_plan_upload(setup, (void *)&setup->device_scenes, setup->sweep.scenes,
                 (size_t)setup->sweep.count * sizeof(struct bh_scene));
  for (int i = 0; i < FW_COUNT_OF(parts); i++)
    if (fw_find(job->parameters, parts[i]->key))
      FW_TRY(parts[i]->plan(setup, &self->parts[i]));
  if (!job->bands.sheets)
    return fw_refuse("%s: there is nothing to compute; give image, points, line_profile or spectrum",
                     job->parameters->place);
  return FW_OK;
}

static fw_status create(void *context) {
  return bh_upload(&((struct blackhole *)context)->setup);
}

static fw_status describe_results(void *context, struct fw_contents *results) {
  const struct blackhole *self = context;
  const struct bh_sweep *sweep = &self->setup.sweep;
  double *iscos = FW_NEW(results->arena, double, sweep->count);
  for (int64_t scene = 0; scene < sweep->count; scene++)
    iscos[scene] = bh_isco(sweep->scenes[scene].spin);
  bh_add_scene_values(results, sweep, "/disk/r_isco", "r_g", "the innermost stable circular orbit", iscos);
  for (int i = 0; i < FW_COUNT_OF(parts); i++)
    if (self->parts[i] && parts[i]->describe_results)
      parts[i]->describe_results(self->parts[i], results);
  return FW_OK;
}

const struct fw_solver blackhole_solver = {
    .name = "blackhole",
    .summary = "images, line profiles and spectra of a thin disk around a Kerr black hole",
    .work_unit = "rays",
    .keys = bh_keys,
    .plan = plan,
    .create = create,
    .describe_results = describe_results,
};
