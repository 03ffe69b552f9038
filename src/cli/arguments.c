#include "cli/commands.h"

#include "io/text.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"device", required_argument, NULL, 'd'},
    {"resume", no_argument, NULL, 'r'},
    {"overwrite", no_argument, NULL, 'O'},
    {"wall-limit", required_argument, NULL, 'w'},
    {"checkpoint-every", required_argument, NULL, 'c'},
    {"max-steps", required_argument, NULL, 'm'},
    {"quiet", no_argument, NULL, 'q'},
    {"ranks", required_argument, NULL, 'n'},
    {"steps", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},
    {"test", no_argument, NULL, 't'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static fw_status parse_count(const char *name, const char *text, double most, int64_t *count) {
  double value = 0;
  if (!fw_parse_number(fw_span_of(text), &value) || value < 1 || value > most || value != floor(value))
    return fw_refuse("--%s takes a whole number from 1 to %g, not '%s'", name, most, text);
  *count = (int64_t)value;
  return FW_OK;
}

// A bare number is refused: Slurm would read it as minutes, and most other programs as seconds.
static fw_status parse_duration(const char *name, const char *text, double *seconds) {
  static const char units[] = "smhd";
  static const double unit_seconds[] = {1, 60, 3600, 86400};
  *seconds = 0;
  for (const char *at = text; at == text || *at; at++) {
    const struct fw_span digits = {at, strspn(at, "0123456789.")};
    at += digits.length;
    const char *unit = *at ? strchr(units, *at) : NULL;
    double value = 0;
    if (!unit || !fw_parse_number(digits, &value))
      return fw_refuse("--%s takes a time such as 45s, 30m, 3h50m or 2d, not '%s'", name, text);
    *seconds += value * unit_seconds[unit - units];
  }
  return FW_OK;
}

static fw_status parse_device(const char *text, enum fw_device_choice *choice) {
  static const char *const names[] = {
      [FW_ANY_DEVICE] = "auto", [FW_CPU_DEVICE] = "cpu", [FW_GPU_DEVICE] = "gpu"};
  for (*choice = FW_ANY_DEVICE; *choice <= FW_GPU_DEVICE; ++*choice)
    if (strcmp(text, names[*choice]) == 0)
      return FW_OK;
  return fw_refuse("--device takes auto, cpu or gpu, not '%s'", text);
}

static fw_status take_option(const struct option *option, char *value, struct fw_arguments *arguments) {
  const int letter = option->val;
  arguments->run.resume |= letter == 'r';
  arguments->run.overwrite |= letter == 'O';
  arguments->quiet |= letter == 'q';
  arguments->json |= letter == 'j';
  arguments->test |= letter == 't';
  arguments->help |= letter == 'h';
  switch (letter) {
  case 'o':
    arguments->run.folder = value;
    return *value ? FW_OK : fw_refuse("-o takes a folder, not an empty name");
  case 'd':
    return parse_device(value, &arguments->request.device);
  case 'w':
    return parse_duration(option->name, value, &arguments->run.limits.wall_seconds);
  case 'c':
    return parse_duration(option->name, value, &arguments->run.limits.checkpoint_seconds);
  case 'm':
    return parse_count(option->name, value, 1e15, &arguments->run.limits.steps);
  case 'n':
    return parse_count(option->name, value, 1e6, &arguments->request.ranks);
  case 's':
    return parse_count(option->name, value, 1e15, &arguments->bench_steps);
  default:
    return FW_OK;
  }
}

static fw_status take_case(const struct fw_command *command, struct fw_arguments *arguments) {
  if (arguments->word_count == 0)
    return fw_refuse("no case was given: fieldwork %s", command->synopsis);
  arguments->request.case_path = arguments->words[0];
  arguments->request.overrides = arguments->words + 1;
  arguments->request.override_count = arguments->word_count - 1;
  for (int i = 1; i < arguments->word_count; i++)
    if (!strchr(arguments->words[i], '='))
      return fw_refuse("'%s' follows the case but is not key.path=value; quote a value that has blanks",
                       arguments->words[i]);
  if (arguments->run.resume && arguments->run.overwrite)
    return fw_refuse("--resume keeps the run in the folder and --overwrite replaces it; give only one");
  return FW_OK;
}

fw_status fw_parse_arguments(const struct fw_command *command, int argc, char **argv,
                             struct fw_arguments *arguments) {
  *arguments = (struct fw_arguments){.run.limits = {INFINITY, 30 * 60, INT64_MAX}};
  opterr = 0;
  for (int letter = 0; (letter = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
    if (letter == ':')
      return fw_refuse("%s needs a value", argv[optind - 1]);
    const struct option *option = options;
    while (option->name && option->val != letter)
      option++;
    if (!option->name)
      return fw_refuse("unknown option '%s'; usage: fieldwork %s", argv[optind - 1], command->synopsis);
    if (letter != 'h' && !strchr(command->options, letter))
      return fw_refuse("`%s` has no option --%s; usage: fieldwork %s", command->name, option->name,
                       command->synopsis);
    FW_TRY(take_option(option, optarg, arguments));
  }
  arguments->words = argv + optind;
  arguments->word_count = argc - optind;
  return command->takes_case && !arguments->help ? take_case(command, arguments) : FW_OK;
}
