// FW_SOLVERS comes from the build: SOLVER(name) for each folder that has one.
#include "cli/commands.h"

#define SOLVER(name) extern const struct fw_solver name##_solver;
FW_SOLVERS
#undef SOLVER

#define SOLVER(name) &name##_solver,
const struct fw_solver *const fw_solvers[] = {FW_SOLVERS NULL};
