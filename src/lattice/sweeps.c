#include "lattice/sweeps.h"

#include "core/ranks.h"

int lattice_sweep_count(const struct lattice_sweeps *sweeps) {
  return sweeps->overrelaxations + (sweeps->rule.sweep != LATTICE_OVERRELAXATION);
}

// A link's staples hold links of its own parity in the other directions, so each direction has its own
// passes.
static fw_status sweep_once(const struct lattice_field *field, struct lattice_update rule) {
  const bool is_twisted = rule.twist.re != 1 || rule.twist.im != 0;
  lattice_kernel *kernel = is_twisted || rule.sweep == LATTICE_METROPOLIS ? field->kernels->update
                           : rule.sweep == LATTICE_HEATBATH               ? field->kernels->heatbath
                                                                          : field->kernels->overrelax;
  for (rule.mu = 0; rule.mu < LATTICE_AXES; rule.mu++)
    for (int parity = 0; parity < 2; parity++)
      FW_TRY(lattice_run_and_share(
          field->domain, kernel, lattice_launch_on(field->domain, field->precision, parity, 1), &rule,
          lattice_array(field, rule.mu, parity),
          (struct lattice_ghosts){LATTICE_LINK_REALS, {lattice_sides_of_links(rule.mu)}}));
  return FW_OK;
}

static fw_status sweep_all(void *context) {
  const struct lattice_sweeps *sweeps = context;
  struct lattice_update rule = sweeps->rule;
  for (int sweep = 0; sweep < lattice_sweep_count(sweeps); sweep++, rule.sweep = LATTICE_OVERRELAXATION)
    FW_TRY(sweep_once(sweeps->field, rule));
  return FW_OK;
}

fw_status lattice_sweeps_create(struct lattice_sweeps *sweeps, const struct lattice_field *field) {
  const struct lattice_domain *domain = field->domain;
  sweeps->field = field;
  sweeps->rule.links = field->links;
  FW_TRY(fw_device_allocate(domain->device, &sweeps->rule.number, sizeof *sweeps->rule.number));
  // An exchange waits on the host, which a recording cannot.
  return fw_ranks() > 1
             ? FW_OK
             : fw_stream_record(domain->device, domain->stream, sweep_all, sweeps, &sweeps->recording);
}

fw_status lattice_sweep(struct lattice_sweeps *sweeps, uint32_t number) {
  struct fw_stream *stream = sweeps->field->domain->stream;
  FW_TRY(fw_stream_copy(stream, (void *)sweeps->rule.number, &number, sizeof number));
  return sweeps->recording ? fw_replay(sweeps->recording) : sweep_all(sweeps);
}
