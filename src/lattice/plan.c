#include "core/counts.h"
#include "core/log.h"
#include "core/ranks.h"
#include "lattice/lattice.h"

enum { MOST_BATCH_ON_CPU = 4, BENCH_LINKS = 1 << 24 };
static const double usable_share = 0.9; // of the free memory

bool lattice_needs_spare_field(const struct lattice_case *given) {
  return given->is_hmc || given->flow_times > 0;
}

const char *lattice_snapshot_name(const struct lattice *self, struct fw_arena *arena, int64_t number) {
  return fw_format(arena, "snapshots/%06ld.%s", number, fw_text(self->job->parameters, "save.format"));
}

static double device_bytes(const struct lattice *self, int batch) {
  const struct lattice_case *given = &self->given;
  const struct lattice_domain *domain = &self->domain;
  const struct lattice_layout *layout = &domain->layouts[given->precision];
  double bytes = lattice_domain_bytes(domain) +
                 (double)(lattice_field_bytes(layout, LATTICE_LINK_REALS) + lattice_polyakov_bytes(layout));
  if (lattice_needs_spare_field(given))
    bytes += (double)lattice_field_bytes(layout, LATTICE_LINK_REALS + LATTICE_ALGEBRA_REALS);
  if (given->loop_time)
    bytes += (double)lattice_wilson_scratch_bytes(layout, given->loop_time);
  if (given->kappa_count)
    bytes +=
        lattice_quarks_bytes(domain, given->precision, batch) + lattice_hmc_bytes(domain, given->hmc.terms);
  return bytes + (given->is_pion_charged ? (double)lattice_spinor_bytes(domain, 2 * batch) : 0);
}

static fw_status choose_batch(struct lattice *self) {
  const struct lattice_case *given = &self->given;
  const struct fw_device *device = &self->job->device;
  struct lattice_quark_options *options = &self->given.quarks;
  if (options->most_batch)
    return FW_OK;
  const bool has_propagators = given->has_pion || (self->job->purpose == FW_BENCH && !given->is_hmc);
  const int wanted = has_propagators ? LATTICE_MOST_BATCH : (int)fw_max(given->noise_vectors, 1);
  int batch = (int)fw_min(wanted, device->is_gpu ? LATTICE_MOST_BATCH : MOST_BATCH_ON_CPU);
  while (batch > 1 && device_bytes(self, batch) > usable_share * device->free_bytes / device->sharers)
    batch--;
  double rounds = (double)fw_divide_up(wanted, batch); // of the rank that has the least room
  FW_TRY(fw_max_over_ranks(&rounds, 1));
  options->most_batch = (int)fw_divide_up(wanted, (int64_t)rounds);
  return FW_OK;
}

static void say_case(const struct lattice *self) {
  const struct lattice_case *given = &self->given;
  const struct fw_node *root = self->job->parameters;
  const int *size = given->size;
  fw_say("%d x %d x %d x %d sites in %s precision, from %s", size[0], size[1], size[2], size[3],
         fw_text(root, "precision"),
         given->file_count > 1 ? fw_format(self->job->arena, "%ld files", given->file_count)
         : given->file_count   ? given->files->path
         : given->is_hot       ? "a hot start"
                               : "a cold start");
  if (given->has_updates)
    fw_say("%ld + %ld updates by %s at beta %g", given->thermalize, given->count,
           fw_text(root, "update.algorithm"), fw_number(root, "beta"));
  if (given->kappa_count)
    fw_say("%s Wilson quarks at kappa %g%s, solved by %s to %g, up to %d at once",
           given->is_hmc ? "two flavours of dynamical" : "quenched", given->kappas[0],
           given->kappa_count > 1 ? " and others" : "", fw_text(root, "quarks.solver"), given->residual,
           given->quarks.most_batch);
}

fw_status lattice_plan(struct lattice *self) {
  struct fw_job *job = self->job;
  struct fw_plan *plan = &job->plan;
  const struct lattice_case *given = &self->given;
  lattice_domain_plan(&self->domain, &job->device, given->size, given->split, job->rank);
  const struct lattice_layout *layout = &self->domain.layouts[given->precision];
  // Links are numbered in 32 bits.
  const bool is_too_large = self->domain.layouts[FW_DOUBLE].sites > INT32_MAX / LATTICE_ARRAYS;
  FW_TRY(fw_agree(is_too_large
                      ? fw_refuse("%s: the lattice has too many sites for each of %d ranks; use more",
                                  plan->size_place, job->ranks)
                      : FW_OK));
  self->domain.most_batch = given->kappa_count ? LATTICE_MOST_BATCH : given->is_hmc ? LATTICE_ARRAYS : 2;
  if (given->kappa_count)
    FW_TRY(choose_batch(self));
  lattice_create_records(self);
  const double volume = lattice_volume(&self->domain), records = lattice_record_bytes(self);
  const double slice_bytes =
      (double)lattice_field_bytes(layout, LATTICE_LINK_REALS) / layout->stored[LATTICE_T];
  const int64_t saves = given->save_every ? given->count / given->save_every : 0;
  plan->device_bytes = device_bytes(self, given->quarks.most_batch);
  plan->host_bytes = 4 * slice_bytes + records;
  plan->state_bytes = records + (given->has_updates ? volume * LATTICE_SITE_REALS * layout->real_bytes : 0);
  plan->output_bytes = records + (double)saves * volume * LATTICE_AXES * 18 * layout->real_bytes;
  plan->steps = given->thermalize + given->count;
  plan->bench_steps = given->is_hmc || !given->has_updates || !job->device.is_gpu
                          ? 1
                          : fw_min(1 + (int64_t)(BENCH_LINKS / volume), 20);
  plan->split =
      fw_format(job->arena, "%d along z by %d along t, in blocks of up to %d x %d planes", given->split[0],
                given->split[1], lattice_owned(layout, LATTICE_Z), lattice_owned(layout, LATTICE_T));
  const char **files = FW_NEW(job->arena, const char *, 2);
  files[0] = saves ? lattice_snapshot_name(self, job->arena, given->save_every) : NULL;
  plan->files = files;
  say_case(self);
  return FW_OK;
}
