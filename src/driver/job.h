// From a case on the command line to a solver that is ready to advance. All of it is collective.
#pragma once

#include "driver/solver.h"

struct fw_request {
  const char *case_path;
  const char *case_text; // the case itself, where there is no such file
  char *const *overrides;
  int override_count;
  enum fw_device_choice device;
  int64_t ranks; // for `check`; 0 means those that are running
};

// Reads and checks the case, opens the device and has the solver plan. `solvers` ends with NULL.
fw_status fw_job_plan(struct fw_job *job, struct fw_arena *arena, const struct fw_solver *const *solvers,
                      enum fw_purpose purpose, const struct fw_request *request);

// Refuses a plan that does not fit the host's or the device's memory. Planning does so too, but for `check`.
fw_status fw_job_check_memory(const struct fw_job *job);

fw_status fw_job_create(struct fw_job *job);
fw_status fw_job_begin(struct fw_job *job, bool is_restored);

// The sheets' next round, or else the solver's next piece of work.
fw_status fw_job_advance(struct fw_job *job, int64_t most_steps, struct fw_advance *done);

// The solver of that name, or NULL; and all their names, for a message.
const struct fw_solver *fw_find_solver(const struct fw_solver *const *solvers, const char *name);
const char *fw_solver_names(struct fw_arena *arena, const struct fw_solver *const *solvers);
