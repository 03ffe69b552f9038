#include "lens/probe.h"

#include "lens/layers.h"

#include <math.h>
#include <string.h>

// The columns are in the order of a site's members: its question, the fields, the bounds.
enum { QUESTIONS = 4, FIELDS = 6, COLUMNS = sizeof(struct lens_site) / sizeof(double) };

// An NFW halo's envelopes: each has a core this many times smaller than the one before, and the last has
// none.
enum { NFW_RUNGS = 10, RUNG_RATIO = 8 };

static const enum lens_quantity fields[FIELDS] = {LENS_ALPHA_X, LENS_ALPHA_Y, LENS_KAPPA,
                                                  LENS_GAMMA1,  LENS_GAMMA2,  LENS_TIME};

static size_t most_envelopes(const struct lens_model *model) {
  size_t count = 0;
  for (int64_t i = 0; i < model->halo_count; i++)
    count += model->halos[i].profile == LENS_PROFILE_NFW ? NFW_RUNGS : 1;
  return count;
}

size_t lens_probe_bytes(const struct lens_model *model) {
  return LENS_MOST_SITES * sizeof(struct lens_site) + (size_t)model->halo_count * sizeof(struct lens_term) +
         most_envelopes(model) * sizeof(struct lens_envelope);
}

fw_status lens_probe_create(struct lens_probe *probe, const struct fw_device *device,
                            const struct lens_model *model) {
  const size_t halos = (size_t)model->halo_count, envelopes = most_envelopes(model);
  *probe = (struct lens_probe){.device = device,
                               .terms.terms = FW_NEW(device->arena, struct lens_term, halos),
                               .envelopes = FW_NEW(device->arena, struct lens_envelope, envelopes)};
  lens_set_factors(model, HUGE_VAL, &probe->points.outputs.time_factor, &probe->points.outputs.mass_factor);
  FW_TRY(fw_stream_create(device, &probe->stream));
  FW_TRY(fw_staging_allocate(device, &probe->staged, LENS_MOST_SITES * sizeof(struct lens_site)));
  FW_TRY(fw_device_allocate(device, &probe->on_device, LENS_MOST_SITES * sizeof(struct lens_site)));
  FW_TRY(fw_device_allocate(device, &probe->points.terms, halos * sizeof(struct lens_term)));
  FW_TRY(fw_device_allocate(device, &probe->discs.envelopes, envelopes * sizeof(struct lens_envelope)));
  return lens_probe_load(probe, model);
}

// The factors cover the largest that the random halos of tests/unit/lens/ show, with half as much again.
static struct lens_envelope envelope_of(const struct lens_term *term) {
  const struct lens_reach *reach = &term->reach;
  const double size = term->deflection_size;
  struct lens_envelope envelope = {reach->x,
                                   reach->y,
                                   reach->cosine,
                                   reach->sine,
                                   reach->q2,
                                   reach->q2 * reach->w2,
                                   .inner = 2 * size,
                                   .outer = HUGE_VAL,
                                   .ratio_offset = term->ratio_offset,
                                   .ratio_slope = term->ratio_slope};
  switch (term->shape) {
  case LENS_POINT_MASS:
    envelope.deflection = envelope.inner = HUGE_VAL;
    envelope.outer = 1.5 * size;
    break;
  case LENS_ISOTHERMAL:
  case LENS_NFW:
    envelope.deflection = (term->shape == LENS_NFW ? 0.5 : 1.5) * size;
    envelope.inner *= 1.5;
    break;
  default: // far out a dPIE is a point mass
    envelope.deflection = 1.2 * size * (1 + sqrt(reach->q2)) / (2 * sqrt(reach->q2));
    envelope.outer = term->shape == LENS_PIEMD ? HUGE_VAL : 3 * size * term->in_double.cut.w;
  }
  return envelope;
}

// An NFW cusp bends as 1/r, far less than the 1/r^2 of an envelope. A ladder of cored envelopes, each as
// strong as its core is wide, adds up to that.
static void add_envelopes(struct lens_probe *probe, const struct lens_term *term) {
  struct lens_envelope envelope = envelope_of(term);
  double core = term->in_double.strength / term->deflection_size; // an NFW halo's scale radius
  for (int rung = 1; term->shape == LENS_NFW && rung < NFW_RUNGS; rung++) {
    envelope.q2_w2 = core * core;
    probe->envelopes[probe->discs.envelope_count++] = envelope;
    core /= RUNG_RATIO;
    envelope.deflection /= RUNG_RATIO;
    envelope.inner /= RUNG_RATIO;
    envelope.q2_w2 = 0;
  }
  probe->envelopes[probe->discs.envelope_count++] = envelope;
}

fw_status lens_probe_load(struct lens_probe *probe, const struct lens_model *model) {
  FW_LOCAL_ARENA(arena);
  const struct lens_terms terms = lens_terms_for_source(&arena, model, HUGE_VAL);
  const size_t bytes = (size_t)terms.count * sizeof *terms.terms;
  memcpy(probe->terms.terms, terms.terms, bytes);
  probe->points.term_count = probe->terms.count = terms.count;
  probe->discs.envelope_count = 0;
  for (const struct lens_term *term = terms.terms; term < terms.terms + terms.count; term++)
    if (lens_has_centre(term))
      add_envelopes(probe, term);
  FW_TRY(fw_stream_copy(probe->stream, (void *)probe->points.terms, probe->terms.terms, bytes));
  FW_TRY(fw_stream_copy(probe->stream, (void *)probe->discs.envelopes, probe->envelopes,
                        (size_t)probe->discs.envelope_count * sizeof *probe->envelopes));
  return fw_stream_wait(probe->stream);
}

static fw_status launch(struct lens_probe *probe, int64_t count, int64_t step, enum lens_answer answer) {
  const enum fw_instructions instructions = probe->device->instructions;
  double *column = probe->on_device;
  probe->discs.count = probe->points.count = count;
  probe->discs.x = probe->points.x = column;
  probe->discs.y = probe->points.y = column + step;
  probe->discs.nearness = probe->points.nearness = column + 2 * step;
  probe->discs.radius = column + 3 * step;
  for (int field = 0; field < FIELDS; field++) {
    const bool is_asked = answer != LENS_HESSIAN_ALONE || lens_quantity_wants(fields[field]) == LENS_HESSIAN;
    probe->points.outputs.to[fields[field]] = is_asked ? column + (QUESTIONS + field) * step : NULL;
  }
  probe->discs.slack = column + (QUESTIONS + FIELDS) * step;
  probe->discs.curvature = probe->discs.slack + step;
  FW_TRY(FW_PICK_KERNELS(lens_kernels, instructions, FW_DOUBLE)->fill_points(probe->stream, &probe->points));
  return answer == LENS_FIELDS_AND_BOUNDS ? FW_PICK_KERNELS(lens_analysis_kernels, instructions, FW_DOUBLE)
                                                ->bound_discs(probe->stream, &probe->discs)
                                          : FW_OK;
}

static int64_t column_step(int64_t count) {
  return fw_round_up(count, LENS_POINT_BLOCK);
}

void lens_probe_ask(struct lens_probe *probe, int64_t count, int64_t index, struct lens_site site) {
  const double row[QUESTIONS] = {site.x, site.y, site.nearness, site.radius};
  for (int column = 0; column < QUESTIONS; column++)
    probe->staged[column * column_step(count) + index] = row[column];
}

struct lens_site lens_probe_answer(const struct lens_probe *probe, int64_t count, int64_t index) {
  double row[COLUMNS];
  for (int column = 0; column < COLUMNS; column++)
    row[column] = probe->staged[column * column_step(count) + index];
  struct lens_site site;
  memcpy(&site, row, sizeof site);
  return site;
}

fw_status lens_probe_start(struct lens_probe *probe, int64_t count, enum lens_answer answer) {
  const int64_t step = column_step(count);
  const size_t column_bytes = (size_t)step * sizeof(double);
  const struct lens_site last = lens_probe_answer(probe, count, count - 1);
  for (int64_t padding = count; padding < step; padding++)
    lens_probe_ask(probe, count, padding, last);
  probe->work += (double)count * probe->terms.count;
  FW_TRY(fw_stream_copy(probe->stream, probe->on_device, probe->staged, QUESTIONS * column_bytes));
  FW_TRY(launch(probe, count, step, answer));
  return fw_stream_copy(probe->stream, probe->staged + QUESTIONS * step, probe->on_device + QUESTIONS * step,
                        (COLUMNS - QUESTIONS) * column_bytes);
}

fw_status lens_probe_sites(struct lens_probe *probe, struct lens_site *sites, int64_t count,
                           enum lens_answer answer) {
  for (int64_t first = 0; first < count; first += LENS_MOST_SITES) {
    const int64_t batch = fw_min(LENS_MOST_SITES, count - first);
#pragma omp parallel for if (batch > LENS_FEWEST_SHARED_SITES)
    for (int64_t i = 0; i < batch; i++)
      lens_probe_ask(probe, batch, i, sites[first + i]);
    FW_TRY(lens_probe_start(probe, batch, answer));
    FW_TRY(fw_stream_wait(probe->stream));
#pragma omp parallel for if (batch > LENS_FEWEST_SHARED_SITES)
    for (int64_t i = 0; i < batch; i++)
      sites[first + i] = lens_probe_answer(probe, batch, i);
  }
  return FW_OK;
}

double lens_site_determinant(const struct lens_site *site) {
  return (1 - site->kappa) * (1 - site->kappa) - site->gamma1 * site->gamma1 - site->gamma2 * site->gamma2;
}
