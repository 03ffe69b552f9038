#include "lattice/formats.h"

#include "io/files.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fw_status lattice_read_at(const struct lattice_open_file *file, void *data, int64_t bytes, int64_t offset) {
  if (offset + bytes > file->bytes)
    return fw_refuse("%s is too short: it ends at byte %ld, and %ld are needed", file->path, file->bytes,
                     offset + bytes);
  return fw_read_at(file->descriptor, file->path, data, (size_t)bytes, offset) == FW_OK ? FW_OK
                                                                                        : FW_BAD_INPUT;
}

fw_status lattice_parse_extent(const struct lattice_open_file *file, const char *name, struct fw_span text,
                               int *extent) {
  double value = 0;
  if (!text.length)
    return fw_refuse("%s does not state %s", file->path, name);
  if (!fw_parse_number(text, &value) || value != floor(value) || value < 1 || value > LATTICE_MOST_EXTENT)
    return fw_refuse("%s: %s is '%.*s'; it takes a whole number from 1 to %d", file->path, name,
                     FW_SPAN_ARGS(text), LATTICE_MOST_EXTENT);
  *extent = (int)value;
  return FW_OK;
}

fw_status lattice_parse_checksum(const struct lattice_open_file *file, const char *name, struct fw_span text,
                                 uint32_t *checksum) {
  char digits[64], *end = NULL;
  snprintf(digits, sizeof digits, "%.*s", FW_SPAN_ARGS(text));
  const unsigned long long value = strtoull(digits, &end, 16);
  if (!isxdigit((unsigned char)*digits) || *end || value > UINT32_MAX)
    return fw_refuse("%s: %s is '%s'; it takes up to 8 hexadecimal digits", file->path, name, digits);
  *checksum = (uint32_t)value;
  return FW_OK;
}
