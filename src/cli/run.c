#include "cli/commands.h"

#include "io/files.h"

#include <string.h>

static const char *default_folder(struct fw_arena *arena, const char *case_path) {
  const char *name = fw_name_of(case_path), *dot = strrchr(name, '.');
  return fw_format(arena, "%.*s.out", (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

static fw_status run(struct fw_arena *arena, const struct fw_arguments *arguments) {
  struct fw_run_options options = arguments->run;
  if (!options.folder)
    options.folder = default_folder(arena, arguments->request.case_path);
  struct fw_job job;
  FW_TRY(fw_job_plan(&job, arena, fw_solvers, FW_RUN, &arguments->request));
  return fw_run(&job, &options);
}

const struct fw_command fw_run_command = {
    "run",
    "run CASE [key.path=value ...] [-o DIR] [--device auto|cpu|gpu] [--resume | --overwrite] "
    "[--wall-limit 3h50m] [--checkpoint-every 30m] [--max-steps N] [--quiet]",
    "Runs a case into the folder DIR, by default the case's name with .out.",
    .options = "odrOwcmq",
    .takes_case = true,
    .needs_mpi = true,
    .perform = run,
};
