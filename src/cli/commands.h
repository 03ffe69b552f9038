// The commands, and the command line as they get it.
#pragma once

#include "driver/job.h"
#include "driver/run.h"
#include "image/picture.h"

struct fw_arguments {
  char **words; // all that is not an option, after the command
  int word_count;
  struct fw_request request;
  struct fw_run_options run;
  struct image_options image;
  int64_t bench_steps;
  bool json, test, quiet, help;
};

struct fw_command {
  const char *name, *synopsis, *summary;
  const char *options; // the letters, from arguments.c, of those that it takes
  bool takes_case, needs_mpi;
  fw_status (*perform)(struct fw_arena *arena, const struct fw_arguments *arguments);
};

extern const struct fw_command fw_run_command, fw_check_command, fw_bench_command, fw_devices_command,
    fw_image_command, fw_help_command;

// Each ends with NULL.
extern const struct fw_command *const fw_commands[];
extern const struct fw_solver *const fw_solvers[];

// `argv[0]` is the command's name.
fw_status fw_parse_arguments(struct fw_arena *arena, const struct fw_command *command, int argc, char **argv,
                             struct fw_arguments *arguments);

void fw_print_usage(void);
