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
    {"size", required_argument, NULL, 'S'},
    {"scale", required_argument, NULL, 'L'},
    {"range", required_argument, NULL, 'R'},
    {"slice", required_argument, NULL, 'Z'},
    {"colors", required_argument, NULL, 'C'},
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

// `words` are in the order of the enumeration, with blanks between them.
static fw_status parse_choice(const char *name, const char *text, const char *words, unsigned *choice) {
  FW_LOCAL_ARENA(arena);
  const int index = fw_word_index(words, text);
  *choice = (unsigned)index;
  return index >= 0
             ? FW_OK
             : fw_refuse("--%s takes %s, not '%s'", name,
                         fw_describe_key(&arena, &(struct fw_key){.type = FW_WORD, .words = words}), text);
}

static bool is_side(double pixels) {
  return pixels >= 1 && pixels <= IMAGE_MOST_PIXELS && pixels == floor(pixels);
}

static fw_status parse_size(const char *text, struct image_options *image) {
  double sides[2] = {0};
  const int count = strchr(text, 'x') ? 2 : 1;
  if (!fw_parse_numbers(text, 'x', sides, count) || !is_side(sides[0]) || !is_side(sides[count - 1]))
    return fw_refuse("--size takes WIDTHxHEIGHT or a width, from 1 to %d pixels, not '%s'", IMAGE_MOST_PIXELS,
                     text);
  image->width = (int64_t)sides[0];
  image->height = (int64_t)sides[1];
  return FW_OK;
}

static fw_status take_image_option(struct fw_arena *arena, const struct option *option, const char *value,
                                   struct image_options *image) {
  unsigned scale = 0;
  double ends[2] = {0};
  switch (option->val) {
  case 'S':
    return parse_size(value, image);
  case 'L':
    FW_TRY(parse_choice(option->name, value, "linear log", &scale));
    image->range.is_log = scale;
    return FW_OK;
  case 'R':
    if (!fw_parse_numbers(value, ',', ends, 2) || ends[0] == ends[1])
      return fw_refuse("--range takes two different numbers, as in 0,2.5, not '%s'", value);
    image->range = (struct image_range){ends[0], ends[1], image->range.is_log};
    image->has_range = true;
    return FW_OK;
  case 'Z':
    image->slices = fw_format(arena, "%s,%s", image->slices, value);
    return FW_OK;
  case 'C':
    return parse_choice(option->name, value, "helix gray signed", &image->colors);
  default:
    return FW_OK;
  }
}

static fw_status take_option(struct fw_arena *arena, const struct option *option, char *value,
                             struct fw_arguments *arguments) {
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
    return *value ? FW_OK : fw_refuse("-o takes a name, not an empty one");
  case 'd':
    return parse_choice(option->name, value, "auto cpu gpu", &arguments->request.device);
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
    return take_image_option(arena, option, value, &arguments->image);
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

fw_status fw_parse_arguments(struct fw_arena *arena, const struct fw_command *command, int argc, char **argv,
                             struct fw_arguments *arguments) {
  *arguments = (struct fw_arguments){.run.limits = {INFINITY, 30 * 60, INT64_MAX}, .image.slices = ""};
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
    FW_TRY(take_option(arena, option, optarg, arguments));
  }
  arguments->words = argv + optind;
  arguments->word_count = argc - optind;
  return command->takes_case && !arguments->help ? take_case(command, arguments) : FW_OK;
}
