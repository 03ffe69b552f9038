#include "lattice/flow.h"

#include "lattice/observables.h"

// Luescher's third-order scheme, in the form that keeps one generator: X = keep X + weight Z, then U = exp(X)
// U.
static const struct { double keep, weight; } stages[] = {{0, 1.0 / 4}, {-17.0 / 9, 8.0 / 9}, {-1, 3.0 / 4}};

static fw_status take_step(const struct lattice_field *field, void *generators, double step) {
  for (int i = 0; i < FW_COUNT_OF(stages); i++) {
    const struct lattice_launch launch = lattice_launch_on_links(field);
    FW_TRY(field->kernels->kick(&launch, &(struct lattice_motion){field->links, generators, stages[i].keep,
                                                                  -stages[i].weight * step}));
    FW_TRY(lattice_change_links(field, field->kernels->drift,
                                &(struct lattice_motion){field->links, generators, .step = 1}));
  }
  return FW_OK;
}

fw_status lattice_flow(const struct lattice_field *field, void *generators, double step, int64_t steps,
                       struct lattice_flow_history history) {
  for (int64_t i = 0; i <= steps; i++) {
    if (i)
      FW_TRY(take_step(field, generators, step));
    struct lattice_plaquettes plaquettes;
    FW_TRY(lattice_plaquettes(field, LATTICE_NO_TWIST, &plaquettes));
    history.e_plaquette[i] = 36 * (1 - plaquettes.all);
    FW_TRY(lattice_clover(field, &history.e_clover[i], &history.charge[i]));
  }
  return FW_OK;
}
