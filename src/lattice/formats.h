// The text and the records around the links of each format. Nothing here is collective.
#pragma once

#include "io/text.h"
#include "lattice/gauge_file.h"

struct lattice_open_file {
  const char *path;
  int descriptor;
  int64_t bytes;
};

// Refuses a file that ends too soon.
fw_status lattice_read_at(const struct lattice_open_file *file, void *data, int64_t bytes, int64_t offset);

// A whole number or a checksum of a header, named for the message.
fw_status lattice_parse_extent(const struct lattice_open_file *file, const char *name, struct fw_span text,
                               int *extent);
fw_status lattice_parse_checksum(const struct lattice_open_file *file, const char *name, struct fw_span text,
                                 uint32_t *checksum);

fw_status lattice_read_nersc_header(const struct lattice_open_file *file, struct lattice_file_header *header);
fw_status lattice_read_ildg_header(const struct lattice_open_file *file, struct lattice_file_header *header);

// What lies before and after the links. Their lengths do not depend on the checksums.
struct lattice_wrapping {
  struct fw_span before, after;
};
struct lattice_wrapping lattice_wrap_as_nersc(struct fw_arena *arena,
                                              const struct lattice_file_header *header, int64_t number);
struct lattice_wrapping lattice_wrap_as_ildg(struct fw_arena *arena, const struct lattice_file_header *header,
                                             int64_t number);

enum { LATTICE_LIME_MAGIC = 0x456789ab };
