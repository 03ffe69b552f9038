// FITS images of float32 that ranks fill in row by row. cfitsio makes the header; it cannot share a file.
#pragma once

#include "core/slab.h"
#include "io/contents.h"

// One header card: text, or else the number.
struct fw_fits_card {
  const char *name, *text;
  double number;
  const char *comment;
};

struct fw_fits_image {
  int64_t columns, rows;
  struct fw_fits_card *cards;
  int64_t card_count;
  int64_t planes[2]; // NAXIS3 and NAXIS4, where not 0; rows then count on through the planes
};

void fw_fits_add_text(struct fw_arena *arena, struct fw_fits_image *image, const char *name, const char *text,
                      const char *comment);
void fw_fits_add_number(struct fw_arena *arena, struct fw_fits_image *image, const char *name, double number,
                        const char *comment);

struct fw_fits_file {
  const char *path;
  int descriptor;
  int64_t columns, data_offset;
};

// Writes the header and reserves the rest. For one rank to call, before all open it.
fw_status fw_fits_create(const char *path, const struct fw_fits_image *image);

// The file is closed with the arena.
fw_status fw_fits_open(struct fw_arena *arena, const char *path, const struct fw_fits_image *image,
                       struct fw_fits_file *file);

// Both add to `checksum` that of the rows as they lie in the file. `element` is FW_FLOAT64, FW_FLOAT32 or
// FW_INT32.
fw_status fw_fits_write_rows(const struct fw_fits_file *file, struct fw_slab rows, const void *values,
                             enum fw_element element, uint64_t *checksum);
fw_status fw_fits_checksum_rows(const struct fw_fits_file *file, struct fw_slab rows, uint64_t *checksum);

const char *fw_fits_library_version(void);
