#include "cli/commands.h"

#include "core/log.h"
#include "core/ranks.h"
#include "version.h"

#include <malloc.h>
#include <string.h>

const struct fw_command *const fw_commands[] = {&fw_run_command,
                                                &fw_check_command,
                                                &fw_bench_command,
                                                &fw_devices_command,
                                                &fw_image_command,
                                                &fw_help_command,
                                                NULL};

static fw_status find_command(const char *name, const struct fw_command **found) {
  const struct fw_command *nearest = &fw_run_command;
  for (const struct fw_command *const *command = fw_commands; *command; command++)
    if (fw_edit_distance(name, (*command)->name) < fw_edit_distance(name, nearest->name))
      nearest = *command;
  *found = nearest;
  if (strcmp(name, nearest->name) != 0)
    return fw_refuse("unknown command '%s'; the nearest is '%s', and `fieldwork --help` lists them", name,
                     nearest->name);
  return FW_OK;
}

static fw_status perform(struct fw_arena *arena, int argc, char **argv) {
  if (argc < 2 || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
    fw_print_usage();
    return argc < 2 ? fw_refuse("no command was given") : FW_OK;
  }
  if (strcmp(argv[1], "--version") == 0) {
    printf("fieldwork %s (%s; %s)\n", FW_VERSION, FW_REVISION, FW_COMPILERS);
    return FW_OK;
  }
  const struct fw_command *command = NULL;
  struct fw_arguments arguments = {0};
  fw_status status = find_command(argv[1], &command);
  if (status == FW_OK)
    status = fw_parse_arguments(arena, command, argc - 1, argv + 1, &arguments);
  if (status == FW_OK && arguments.help) {
    fw_print_usage();
    return FW_OK;
  }
  // A wrong command line starts MPI too, so that only one rank reports it.
  if (status != FW_OK || command->needs_mpi)
    FW_TRY(fw_ranks_start());
  FW_TRY(status);
  fw_set_quiet(arguments.quiet || arguments.json);
  return command->perform(arena, &arguments);
}

int main(int argc, char **argv) {
  fw_catch_checkpoint_signal();
  // Steps take and free scratch over and over; handing it back to the system each time costs a fault a page.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Static, and never freed: the system takes memory back faster than CUDA does.
  static struct fw_arena arena;
  return fw_ranks_finish(perform(&arena, argc, argv));
}
