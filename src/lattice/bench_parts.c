// The stages that `bench` times for a case with quarks. Their work is that of the hops alone.
#include "core/counts.h"
#include "driver/bench.h"
#include "lattice/lattice.h"

enum { SOURCES = 12, HOPS_ON_GPU = 40, HOPS_ON_CPU = 2 };

struct hopping {
  struct lattice_quarks *quarks;
  enum lattice_storage storage;
  int batch;
  void *even, *odd, *out;
};

static fw_status fill_with_noise(const struct hopping *hopping) {
  const struct lattice_quarks *quarks = hopping->quarks;
  const struct lattice_launch launch = lattice_launch_on_spinors(quarks, hopping->storage, 0, hopping->batch);
  lattice_kernel *fill = hopping->storage == LATTICE_IN_DOUBLE ? quarks->domain->exact->fill
                                                               : quarks->kernels[hopping->storage]->fill;
  return fill(&launch, &(struct lattice_fill){hopping->even, LATTICE_GAUSSIAN_NOISE});
}

static int hops_in_sample(const struct hopping *hopping) {
  return hopping->quarks->domain->device->is_gpu ? HOPS_ON_GPU : HOPS_ON_CPU;
}

static double flop_in_sample(const struct hopping *hopping) {
  return LATTICE_HOP_FLOP * lattice_volume(hopping->quarks->domain) / 2 * hopping->batch *
         hops_in_sample(hopping);
}

// To the odd sites and back, as within the Schur operator.
static fw_status hop_to_and_fro(void *context, struct fw_timing *sample) {
  const struct hopping *hopping = context;
  for (int i = 0; i < hops_in_sample(hopping); i++) {
    const struct lattice_hop hop = {i % 2 ? hopping->out : hopping->odd, i % 2 ? hopping->odd : hopping->even,
                                    .factor = 1};
    FW_TRY(lattice_hop(
        hopping->quarks, hopping->storage,
        lattice_launch_on_spinors(hopping->quarks, hopping->storage, 1 - i % 2, hopping->batch), hop));
  }
  sample->work = flop_in_sample(hopping);
  return FW_OK;
}

// As an iteration has them: every second hop also adds a vector and takes the sums.
static fw_status apply_schur(void *context, struct fw_timing *sample) {
  const struct hopping *hopping = context;
  const struct lattice_schur schur = {hopping->storage, 0.125, false, hopping->batch};
  for (int i = 0; i < hops_in_sample(hopping); i += 2)
    FW_TRY(lattice_apply_schur(hopping->quarks, schur, hopping->out, hopping->even, hopping->odd,
                               hopping->quarks->work.shadow, true));
  sample->work = flop_in_sample(hopping);
  return FW_OK;
}

static fw_status time_hops(struct fw_bench *bench, const char *name, fw_sample_work *work,
                           struct lattice_quarks *quarks, enum lattice_storage storage, int batch) {
  struct hopping hopping = {quarks, storage, batch, quarks->work.p, quarks->work.odd, quarks->work.v};
  if (storage == LATTICE_IN_DOUBLE)
    hopping = (struct hopping){quarks,          storage, batch, quarks->source.at[0], quarks->source.at[1],
                               quarks->residual};
  FW_TRY(lattice_ready_hops(quarks, storage, batch));
  FW_TRY(fill_with_noise(&hopping));
  return fw_bench_part(bench, name, "flop", work, &hopping);
}

static fw_status solve_sources(struct lattice *self, int sources, struct fw_timing *sample) {
  struct lattice_quarks *quarks = &self->quarks;
  const int batch = quarks->options.most_batch;
  quarks->hop_flop = 0;
  for (int first = 0; first < sources; first += batch)
    FW_TRY(lattice_solve_point_sources(quarks, self->given.kappas[0], self->given.residual, first,
                                       (int)fw_min(batch, sources - first)));
  sample->work = quarks->hop_flop;
  return FW_OK;
}

static fw_status solve_propagator(void *self, struct fw_timing *sample) {
  return solve_sources(self, SOURCES, sample);
}

static fw_status solve_one(void *self, struct fw_timing *sample) {
  return solve_sources(self, 1, sample);
}

fw_status lattice_bench_parts(void *context, struct fw_bench *bench) {
  struct lattice *self = context;
  struct lattice_quarks *quarks = &self->quarks;
  const int batch = quarks->options.most_batch;
  if (!self->given.kappa_count)
    return FW_OK;
  FW_TRY(lattice_quarks_follow_links(quarks));
  FW_TRY(time_hops(bench, "dslash", hop_to_and_fro, quarks,
                   self->field.precision == FW_DOUBLE ? LATTICE_IN_DOUBLE : LATTICE_IN_SINGLE, 1));
  FW_TRY(time_hops(bench, "dslash_in_solve", hop_to_and_fro, quarks, lattice_first_storage(quarks, batch),
                   batch));
  FW_TRY(fw_bench_part(bench, "solve", "flop", solve_propagator, self));
  FW_TRY(time_hops(bench, "dslash_in_solve_one", apply_schur, quarks, lattice_first_storage(quarks, 1), 1));
  return fw_bench_part(bench, "solve_one", "flop", solve_one, self);
}
