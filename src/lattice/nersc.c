// The NERSC format: lines of KEY = value between BEGIN_HEADER and END_HEADER, and then the links.
#include "lattice/formats.h"

#include "core/counts.h"

#include <math.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 1 << 20 };

// The first value that is given for a key; empty where there is none.
static struct fw_span value_of(const char *text, const char *key) {
  for (struct fw_lines lines = {.rest = text}; fw_next_line(&lines);) {
    const char *start = lines.line.start, *equals = memchr(start, '=', lines.line.length);
    if (!equals || !fw_span_is(fw_trim((struct fw_span){start, (size_t)(equals - start)}), key))
      continue;
    const struct fw_span value =
        fw_trim((struct fw_span){equals + 1, lines.line.length - (size_t)(equals + 1 - start)});
    if (value.length)
      return value;
  }
  return fw_span_of("");
}

static fw_status read_kind(const struct lattice_open_file *file, const char *text,
                           struct lattice_file_header *header) {
  static const struct {
    const char *name;
    int bytes;
    bool is_little_endian;
  } reals[] = {{"", 4},
               {"IEEE32", 4},
               {"IEEE32BIG", 4},
               {"IEEE64", 8},
               {"IEEE64BIG", 8},
               {"IEEE32LITTLE", 4, true},
               {"IEEE64LITTLE", 8, true}};
  const struct fw_span type = value_of(text, "DATATYPE"), real = value_of(text, "FLOATING_POINT");
  header->rows = fw_span_is(type, "4D_SU3_GAUGE") ? 2 : fw_span_is(type, "4D_SU3_GAUGE_3x3") ? 3 : 0;
  if (!header->rows)
    return fw_refuse("%s: DATATYPE is '%.*s'; it takes 4D_SU3_GAUGE or 4D_SU3_GAUGE_3x3", file->path,
                     FW_SPAN_ARGS(type));
  for (int i = 0; i < FW_COUNT_OF(reals); i++)
    if (fw_span_is(real, reals[i].name)) {
      header->real_bytes = reals[i].bytes;
      header->is_little_endian = reals[i].is_little_endian;
      return FW_OK;
    }
  return fw_refuse(
      "%s: FLOATING_POINT is '%.*s'; it takes IEEE32BIG, IEEE64BIG, IEEE32LITTLE or IEEE64LITTLE", file->path,
      FW_SPAN_ARGS(real));
}

static fw_status read_average(const struct lattice_open_file *file, const char *text, const char *key,
                              double *average) {
  const struct fw_span value = value_of(text, key);
  if (value.length && !fw_parse_number(value, average))
    return fw_refuse("%s: %s is '%.*s', which is not a number", file->path, key, FW_SPAN_ARGS(value));
  return FW_OK;
}

fw_status lattice_read_nersc_header(const struct lattice_open_file *file,
                                    struct lattice_file_header *header) {
  FW_LOCAL_ARENA(arena);
  const int64_t length = fw_min(file->bytes, MOST_HEADER_BYTES);
  char *text = FW_NEW(&arena, char, length + 1);
  FW_TRY(lattice_read_at(file, text, length, 0));
  if (!fw_span_starts(fw_span_of(text + strspn(text, " \t\r\n")), "BEGIN_HEADER"))
    return fw_refuse(
        "%s is neither a NERSC file, which starts with BEGIN_HEADER, nor an ILDG file of LIME records",
        file->path);
  char *last_line = strstr(text, "\nEND_HEADER"), *end = last_line ? strchr(last_line + 1, '\n') : NULL;
  if (!end)
    return fw_refuse("%s: the header has no END_HEADER line", file->path);
  *end = 0;
  header->data_offset = end + 1 - text;
  FW_TRY(read_kind(file, text, header));
  for (int axis = 0; axis < LATTICE_AXES; axis++) {
    const char *key = fw_format(&arena, "DIMENSION_%d", axis + 1);
    FW_TRY(lattice_parse_extent(file, key, value_of(text, key), &header->size[axis]));
  }
  const struct fw_span checksum = value_of(text, "CHECKSUM");
  header->has_checksum = checksum.length > 0;
  if (header->has_checksum)
    FW_TRY(lattice_parse_checksum(file, "CHECKSUM", checksum, &header->checksums[0]));
  FW_TRY(read_average(file, text, "PLAQUETTE", &header->plaquette));
  FW_TRY(read_average(file, text, "LINK_TRACE", &header->link_trace));
  const int64_t found = file->bytes - header->data_offset, needed = lattice_file_data_bytes(header);
  if (found != needed)
    return fw_refuse("%s is too %s: it has %ld bytes of links, and its header calls for %ld", file->path,
                     found < needed ? "short" : "long", found, needed);
  return FW_OK;
}

struct lattice_wrapping lattice_wrap_as_nersc(struct fw_arena *arena,
                                              const struct lattice_file_header *header, int64_t number) {
  const int *size = header->size;
  const char *text =
      fw_format(arena,
                "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n"
                "DIMENSION_1 = %d\nDIMENSION_2 = %d\nDIMENSION_3 = %d\nDIMENSION_4 = %d\n"
                "LINK_TRACE = %.12f\nPLAQUETTE = %.12f\n"
                "BOUNDARY_1 = PERIODIC\nBOUNDARY_2 = PERIODIC\nBOUNDARY_3 = PERIODIC\nBOUNDARY_4 = PERIODIC\n"
                "CHECKSUM = %08x\nENSEMBLE_ID = fieldwork\nSEQUENCE_NUMBER = %ld\nCREATOR = fieldwork\n"
                "FLOATING_POINT = IEEE%dBIG\nEND_HEADER\n",
                size[0], size[1], size[2], size[3], header->link_trace, header->plaquette,
                header->checksums[0], number, 8 * header->real_bytes);
  return (struct lattice_wrapping){fw_span_of(text), fw_span_of("")};
}
