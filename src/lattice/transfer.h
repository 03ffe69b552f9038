// Links between a file's bytes and a field's numbers, and the checksums of those bytes.
#pragma once

#include "lattice/gauge_file.h"

// This rank's planes of one slice: as they lie in the file, and as the field takes them.
struct lattice_transfer {
  struct lattice_field *field;
  const struct lattice_file_header *header;
  int z, t, planes, end_t;
  int64_t sites, bytes; // the latter in the file
  unsigned char *stored;
  void *values;
  uint32_t checksums[2];
};

// At this rank's first slice.
struct lattice_transfer lattice_start_transfer(struct fw_arena *arena, struct lattice_field *field,
                                               const struct lattice_file_header *header);
int64_t lattice_transfer_offset(const struct lattice_transfer *transfer);

// From `stored` to `values`. Returns how many links are not in SU(3).
int64_t lattice_decode_links(const struct lattice_transfer *transfer);
void lattice_encode_links(const struct lattice_transfer *transfer);

void lattice_add_to_checksums(struct lattice_transfer *transfer);

// Collective. Leaves the whole file's checksums on rank 0.
fw_status lattice_join_checksums(struct lattice_transfer *transfer);
