// The observed images' delays, magnifications and chi^2 over a chain, each sample with its own redshifts and
// sources.
#pragma once

#include "driver/solver.h"
#include "lens/observed.h"

struct lens_observed_samples {
  const struct lens_observed *observed;
  const struct lens_chain *chain;
  int probe_count;
  struct fw_series *delays, *magnifications, *are_shared; // [sample][image]
  struct fw_series *chi2;
};

void lens_observed_samples_plan(struct fw_job *job, const struct lens_observed *observed,
                                const struct lens_chain *chain, struct lens_observed_samples *self);
int64_t lens_observed_samples_left(const struct lens_observed_samples *self);

// Collective: a sample for each probe of each rank. It leaves those samples in the probes.
fw_status lens_observed_samples_advance(struct lens_observed_samples *self, const struct lens_model *model,
                                        struct lens_probe *probes);

fw_status lens_observed_samples_describe(const struct lens_observed_samples *self,
                                         const struct lens_probe *probe, struct fw_contents *results);
