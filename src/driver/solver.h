// What a solver supplies, and the job that it is handed. docs/architecture.md walks through adding one.
#pragma once

#include "core/device.h"
#include "driver/bands.h"
#include "driver/series.h"
#include "io/inputs.h"
#include "io/keys.h"

enum fw_purpose { FW_RUN, FW_CHECK, FW_BENCH };

// What a case will cost. The driver adds the solver's sheets to it, and refuses what does not fit.
struct fw_plan {
  double host_bytes, device_bytes; // on the rank that needs most
  double output_bytes;             // results and snapshots, in all
  double state_bytes;              // one checkpoint
  int64_t steps;                   // 0 where that is not known beforehand
  int64_t bench_steps;             // in one timed sample; sheets are timed whole
  const char *split;               // how the ranks share the work, in words
  const char *size_key;            // the key to blame where it does not fit
  const char *size_place;          // where that size was set, if not at the key
  const char *const *files;        // names that it will claim in the run folder, ending with NULL, or NULL
  bool ends_with_sheets;           // this case gives `advance` nothing to do
};

struct fw_job {
  struct fw_arena *arena; // lives as long as the job
  enum fw_purpose purpose;
  const struct fw_solver *solver;
  void *self; // the solver's own
  const char *case_path;
  struct fw_node *parameters; // checked; the solver may add defaults and drop keys while it plans
  char *record;               // the parameters as YAML, once the solver has planned
  struct fw_inputs inputs;
  struct fw_device device;
  const char *placement; // a line for each host, on rank 0
  int rank, ranks;       // to plan for; under `check --ranks N` these are 0 and N, whatever is running
  struct fw_plan plan;
  struct fw_bands bands;
  struct fw_series *series;
  struct fw_folder *folder; // NULL unless the purpose is FW_RUN
};

// What one call of `advance` did, the same on every rank.
struct fw_advance {
  int64_t steps;
  double work;     // by all ranks, in the solver's unit
  double fraction; // of the whole run that is now done
  bool finished;
  bool keep_state; // with a failure on all ranks: checkpoint before ending
};

struct fw_bench;

// All functions are collective. All but `plan` may be NULL.
struct fw_solver {
  const char *name, *summary;
  const char *work_unit;
  const struct fw_key *keys; // starts with FW_SOLVER_KEY

  // A file of another program that is a case as it stands: it goes under `key` of the YAML map `rest`.
  struct {
    const char *suffix, *key, *rest;
  } foreign_case;

  bool can_extend; // a complete run keeps its checkpoint, and goes on when a `may_change` key moves its end

  // Reads the inputs, refuses what is wrong, says what it understood, fills job->plan and adds its sheets.
  // Takes no large memory and does not touch the device.
  fw_status (*plan)(struct fw_job *job, void **self);

  // Takes memory, from job->arena and job->device, which release it. It is the last chance to refuse.
  fw_status (*create)(void *self);

  // Lists the state, before each checkpoint and before a restore.
  fw_status (*describe_state)(void *self, struct fw_contents *state);

  // Makes the starting state, or rebuilds what follows from a restored one.
  fw_status (*begin)(void *self, bool is_restored);

  // One bounded piece of work, of a second or so at most where it can be, and `most_steps` at most. It comes
  // after the sheets are done. Under FW_BENCH it never finishes and writes nothing.
  fw_status (*advance)(void *self, int64_t most_steps, struct fw_advance *done);

  // Lists the results beyond sheets and series, and says the chief ones.
  fw_status (*describe_results)(void *self, struct fw_contents *results);

  // Times further stages with fw_bench_part, after the steps of `bench`.
  fw_status (*bench_parts)(void *self, struct fw_bench *bench);
};

#define FW_SOLVER_KEY(solver_name)                                                                           \
  { "solver", FW_WORD, .words = (solver_name), .required = true, .help = "Selects this solver." }
