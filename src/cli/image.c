#include "cli/commands.h"

#include "core/ranks.h"

#include <string.h>
#include <strings.h>

static fw_status image(struct fw_arena *arena, const struct fw_arguments *arguments) {
  const char *path = arguments->run.folder;
  const struct image_options *options = &arguments->image;
  if (arguments->word_count != 2 || !*arguments->words[0] || !path)
    return fw_refuse("`image` takes a run, a dataset and -o: fieldwork %s", fw_image_command.synopsis);
  if (!strrchr(path, '.') || strcasecmp(strrchr(path, '.'), ".png") != 0)
    return fw_refuse("-o %s: the name must end in .png", path);
  if (options->has_range && options->range.is_log && (options->range.low <= 0 || options->range.high <= 0))
    return fw_refuse("--scale log shows magnitudes, so both ends of --range must be above 0");
  struct fw_device device;
  FW_TRY(fw_device_open(&device, arena, arguments->request.device));
  return FW_ON_RANK_0(image_write_picture(&device, arguments->words[0], arguments->words[1], *options, path));
}

const struct fw_command fw_image_command = {
    "image",
    "image DIR DATASET -o X.png [--size WxH] [--scale linear|log] [--range A,B] [--slice z=K]\n"
    "                  [--colors helix|gray|signed] [--device auto|cpu|gpu] [--quiet]",
    "Writes two axes of a dataset as a bare PNG, scaled bilinearly. DIR may be an HDF5 file.",
    .options = "odqSLRZC",
    .needs_mpi = true,
    .perform = image,
};
