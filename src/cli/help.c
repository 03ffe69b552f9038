#include "cli/commands.h"

void fw_print_usage(void) {
  puts("Usage:");
  for (const struct fw_command *const *command = fw_commands; *command; command++)
    printf("  fieldwork %s\n      %s\n", (*command)->synopsis, (*command)->summary);
  puts("  fieldwork --version\n\nCASE is a YAML file with `solver: NAME`, or a Lenstool .par file. The "
       "solvers:");
  for (const struct fw_solver *const *solver = fw_solvers; *solver; solver++)
    printf("  %-11s %s\n", (*solver)->name, (*solver)->summary);
  puts("\nExit status: 0 done; 1 failed while running; 2 bad input, nothing written; 75 stopped with a "
       "checkpoint.");
}

static void print_solver(const struct fw_solver *solver) {
  printf("%s: %s\n", solver->name, solver->summary);
  fw_print_keys(stdout, solver->keys);
}

static fw_status help(struct fw_arena *arena, const struct fw_arguments *arguments) {
  for (int i = 0; i < arguments->word_count; i++) {
    const struct fw_solver *solver = fw_find_solver(fw_solvers, arguments->words[i]);
    if (!solver)
      return fw_refuse("unknown solver '%s'; there are %s", arguments->words[i],
                       fw_solver_names(arena, fw_solvers));
    print_solver(solver);
  }
  if (arguments->word_count)
    return FW_OK;
  fw_print_usage();
  for (const struct fw_solver *const *solver = fw_solvers; *solver; solver++) {
    putchar('\n');
    print_solver(*solver);
  }
  return FW_OK;
}

const struct fw_command fw_help_command = {
    "help",        "help [SOLVER]", "Lists every key with its type, default, unit and meaning.",
    .options = "", .perform = help,
};
