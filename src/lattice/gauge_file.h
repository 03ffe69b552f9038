// Gauge configurations on disk. Rank 0 handles the text; every rank reads and writes its own planes.
#pragma once

#include "lattice/field.h"

enum lattice_format { LATTICE_NERSC, LATTICE_ILDG };

// What a file says of itself. Both formats hold [t][z][y][x][mu][row][column][re, im].
struct lattice_file_header {
  enum lattice_format format;
  int size[LATTICE_AXES];
  int rows, real_bytes;
  bool is_little_endian;
  int64_t data_offset;
  bool has_checksum;
  uint32_t checksums[2];        // NERSC has one
  double plaquette, link_trace; // NaN where they are not stated
};

int64_t lattice_file_data_bytes(const struct lattice_file_header *header);

// The rest is collective. Refuses what can be seen without reading the links. `identity` changes with them.
fw_status lattice_inspect_file(const char *path, struct lattice_file_header *header, uint64_t *identity);

// Refuses links that are not what the header says. The field has the file's size, and is reunitarized.
fw_status lattice_read_file(struct lattice_field *field, const char *path,
                            const struct lattice_file_header *header);

// In the field's precision, with all three rows. `number` is its place in the chain.
fw_status lattice_write_file(struct lattice_field *field, const char *path, enum lattice_format format,
                             int64_t number);
