// A lattice case, read from its checked keys.
#pragma once

#include "driver/solver.h"
#include "lattice/gauge_file.h"
#include "lattice/hmc.h"
#include "lattice/sweeps.h"

extern const struct fw_key lattice_keys[];

struct lattice_start_file {
  const char *path;
  struct lattice_file_header header;
};

struct lattice_case {
  int size[LATTICE_AXES], split[2];
  enum fw_precision precision;
  uint64_t seed;
  struct lattice_complex twist;

  bool is_hot;
  struct lattice_start_file *files;
  int64_t file_count;

  // Without updates, `count` is that of the configurations to measure.
  bool has_updates, is_hmc;
  int64_t thermalize, unchecked, count;
  struct lattice_sweeps sweeps;
  struct lattice_hmc_options hmc;

  int kappa_count; // 0 without quarks
  double *kappas, residual;
  bool has_kappa_axis;
  struct lattice_quark_options quarks; // a batch of 0 leaves the choice to the plan

  int64_t measure_every; // 0 where nothing is
  int loop_space, loop_time;
  int64_t flow_times; // 0 without the flow
  double flow_step;
  bool has_pion, is_pion_charged;
  int fit[2];
  int64_t antiquark_flux;
  int noise_vectors;

  int64_t save_every;
  enum lattice_format format;
};

// Collective.
fw_status lattice_read_case(struct fw_job *job, struct lattice_case *given);
fw_status lattice_read_start(struct fw_job *job, struct lattice_case *given);
