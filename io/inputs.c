#include "io/inputs.h"

#include "core/checksum.h"
#include "core/log.h"
#include "core/ranks.h"
#include "io/files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static fw_status refuse_size(const char *path, int64_t most_bytes) {
  return fw_refuse("%s is larger than %s, the limit for this kind of file", path,
                   fw_bytes_label((double)most_bytes).text);
}

fw_status fw_read_text(struct fw_arena *arena, const char *path, int64_t most_bytes, char **text) {
  if (fw_file_bytes(path) > most_bytes)
    return refuse_size(path, most_bytes);
  FILE *file = fopen(path, "rb");
  if (!file)
    return fw_refuse("cannot read %s: %s", path, strerror(errno));
  char *bytes = NULL;
  size_t capacity = 0;
  const ssize_t length = getdelim(&bytes, &capacity, 0, file);
  const int error = ferror(file) ? errno : 0;
  fclose(file);
  fw_arena_adopt(arena, bytes, free);
  if (error)
    return fw_refuse("cannot read %s: %s", path, strerror(error));
  if (length > most_bytes)
    return refuse_size(path, most_bytes);
  if (length > 0 && bytes[length - 1] == 0)
    return fw_refuse("%s is not plain text (byte %zd is zero); if it is UTF-16, save it as UTF-8", path,
                     length);
  *text = length > 0 ? bytes : FW_NEW(arena, char, 1);
  if (strncmp(*text, "\xef\xbb\xbf", 3) == 0)
    *text += 3;
  return FW_OK;
}

fw_status fw_broadcast_text(struct fw_arena *arena, const char *path, const char *place, int64_t most_bytes,
                            char **text) {
  const fw_status status = FW_ON_RANK_0(fw_read_text(arena, path, most_bytes, text));
  if (status != FW_OK)
    return place ? fw_refuse("%s: %s", place, fw_message()) : status;
  size_t length = fw_rank() == 0 ? strlen(*text) : 0;
  FW_TRY(fw_broadcast(&length, sizeof length));
  if (fw_rank() != 0)
    *text = FW_NEW(arena, char, length + 1);
  return fw_broadcast(*text, length);
}

void fw_remember_input(struct fw_inputs *inputs, const char *path, uint64_t checksum) {
  *FW_APPEND(inputs->arena, inputs->files, inputs->count) =
      (struct fw_input){fw_absolute_path(inputs->arena, path), checksum};
}

fw_status fw_read_input(struct fw_inputs *inputs, const char *path, const char *place, int64_t most_bytes,
                        char **text) {
  FW_TRY(fw_broadcast_text(inputs->arena, path, place, most_bytes, text));
  fw_remember_input(inputs, path, fw_checksum(*text, 1, 0, (int64_t)strlen(*text)));
  return FW_OK;
}
