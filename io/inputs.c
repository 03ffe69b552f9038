#include "io/inputs.h"

#include "core/checksum.h"
#include "core/counts.h"
#include "core/log.h"
#include "core/ranks.h"
#include "io/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static fw_status refuse_size(const char *path, int64_t most_bytes) {
  return fw_refuse("%s is larger than %s, the limit for this kind of file", path,
                   fw_bytes_label((double)most_bytes).text);
}

// A pipe has no size, so the buffer may have to grow. It ends with a zero byte.
static size_t read_all(struct fw_arena *arena, FILE *file, int64_t likely_bytes, int64_t most_bytes,
                       char **bytes) {
  size_t length = 0;
  for (size_t room = (size_t)fw_max(likely_bytes + 1, BUFSIZ);; room *= 2) {
    char *larger = FW_NEW(arena, char, room + 1);
    *bytes = length ? memcpy(larger, *bytes, length) : larger;
    length += fread(*bytes + length, 1, room - length, file);
    if (length < room || length > (size_t)most_bytes || memchr(*bytes, 0, length))
      return length;
  }
}

fw_status fw_read_text(struct fw_arena *arena, const char *path, int64_t most_bytes, char **text) {
  const int64_t size = fw_file_bytes(path);
  if (size > most_bytes)
    return refuse_size(path, most_bytes);
  FILE *file = fopen(path, "rb");
  if (!file)
    return fw_refuse("cannot read %s: %s", path, strerror(errno));
  const size_t length = read_all(arena, file, size, most_bytes, text);
  const int error = ferror(file) ? errno : 0;
  fclose(file);
  if (error)
    return fw_refuse("cannot read %s: %s", path, strerror(error));
  if (length > (size_t)most_bytes)
    return refuse_size(path, most_bytes);
  if (strlen(*text) < length)
    return fw_refuse("%s is not plain text (byte %zu is zero); if it is UTF-16, save it as UTF-8", path,
                     strlen(*text) + 1);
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
