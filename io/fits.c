#include "io/fits.h"

#include "core/checksum.h"
#include "core/counts.h"
#include "io/files.h"

#include <endian.h>
#include <fcntl.h>
#include <fitsio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 2880, VALUES_AT_ONCE = 1 << 17 };

void fw_fits_add_text(struct fw_arena *arena, struct fw_fits_image *image, const char *name, const char *text,
                      const char *comment) {
  *FW_APPEND(arena, image->cards, image->card_count) = (struct fw_fits_card){name, text, 0, comment};
}

void fw_fits_add_number(struct fw_arena *arena, struct fw_fits_image *image, const char *name, double number,
                        const char *comment) {
  *FW_APPEND(arena, image->cards, image->card_count) = (struct fw_fits_card){name, NULL, number, comment};
}

static void set_size(fitsfile *file, int axes, const long *lengths, int *error) {
  static const char *const names[] = {"NAXIS1", "NAXIS2", "NAXIS3", "NAXIS4"};
  for (int axis = 0; axis < axes; axis++)
    fits_modify_key_lng(file, names[axis], lengths[axis], "&", error);
}

// The header of a one-pixel image in memory, read out while it claims the true size.
static fw_status make_header(struct fw_arena *arena, const struct fw_fits_image *image, char **header) {
  fitsfile *file = NULL;
  int error = 0, cards = 0;
  char *text = NULL;
  const int axes = image->planes[1] ? 4 : image->planes[0] ? 3 : 2;
  long ones[] = {1, 1, 1, 1};
  fits_create_file(&file, "mem://", &error);
  fits_create_img(file, FLOAT_IMG, axes, ones, &error);
  for (int64_t i = 0; i < image->card_count; i++) {
    const struct fw_fits_card *card = &image->cards[i];
    if (card->text)
      fits_write_key_str(file, card->name, card->text, card->comment, &error);
    else
      fits_write_key_dbl(file, card->name, card->number, -16, card->comment, &error);
  }
  set_size(file, axes, (long[]){image->columns, image->rows, image->planes[0], image->planes[1]}, &error);
  fits_hdr2str(file, 0, NULL, 0, &text, &cards, &error);
  set_size(file, axes, ones, &error);
  fits_close_file(file, &error);
  if (text)
    *header = fw_format(arena, "%-*s", (int)fw_round_up((int64_t)strlen(text), BLOCK_BYTES), text);
  free(text);
  char cause[FLEN_STATUS];
  fits_get_errstatus(error, cause);
  return error || !*header ? fw_fail("cannot make a FITS header: %s", cause) : FW_OK;
}

static int64_t data_bytes(const struct fw_fits_image *image) {
  const int64_t planes = fw_max(image->planes[0], 1) * fw_max(image->planes[1], 1);
  return fw_round_up(planes * image->columns * image->rows * (int64_t)sizeof(float), BLOCK_BYTES);
}

fw_status fw_fits_create(const char *path, const struct fw_fits_image *image) {
  FW_LOCAL_ARENA(arena);
  char *header = NULL;
  int descriptor = -1;
  FW_TRY(make_header(&arena, image, &header));
  FW_TRY(fw_open_file(&arena, path, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
  FW_TRY(fw_write_at(descriptor, path, header, strlen(header), 0));
  return fw_reserve_file(path, (int64_t)strlen(header) + data_bytes(image));
}

fw_status fw_fits_open(struct fw_arena *arena, const char *path, const struct fw_fits_image *image,
                       struct fw_fits_file *file) {
  *file = (struct fw_fits_file){.path = path, .columns = image->columns};
  FW_TRY(fw_open_file(arena, path, O_RDWR, &file->descriptor));
  file->data_offset = fw_file_bytes(path) - data_bytes(image);
  if (file->data_offset <= 0 || file->data_offset % BLOCK_BYTES)
    return fw_fail("%s has been cut short", path);
  return FW_OK;
}

static void encode(const void *values, enum fw_element element, int64_t first, int64_t count,
                   uint32_t *words) {
  for (int64_t i = 0; i < count; i++) {
    const float value = element == FW_FLOAT32 ? ((const float *)values)[first + i]
                        : element == FW_INT32 ? (float)((const int32_t *)values)[first + i]
                                              : (float)((const double *)values)[first + i];
    memcpy(&words[i], &value, sizeof value);
    words[i] = htobe32(words[i]);
  }
}

// Without `values` the rows are read.
static fw_status move_rows(const struct fw_fits_file *file, struct fw_slab rows, const void *values,
                           enum fw_element element, uint64_t *checksum) {
  FW_LOCAL_ARENA(arena);
  const int64_t most_rows = fw_min(fw_divide_up(VALUES_AT_ONCE, file->columns), rows.count);
  const size_t row_bytes = (size_t)file->columns * sizeof(float);
  uint32_t *words = FW_NEW(&arena, uint32_t, most_rows * file->columns);
  for (int64_t done = 0; done < rows.count; done += most_rows) {
    const int64_t count = fw_min(most_rows, rows.count - done);
    const int64_t offset = file->data_offset + (rows.first + done) * (int64_t)row_bytes;
    if (values)
      encode(values, element, done * file->columns, count * file->columns, words);
    FW_TRY(values ? fw_write_at(file->descriptor, file->path, words, (size_t)count * row_bytes, offset)
                  : fw_read_at(file->descriptor, file->path, words, (size_t)count * row_bytes, offset));
    *checksum += fw_row_checksum(words, row_bytes, rows.first + done, count);
  }
  return FW_OK;
}

fw_status fw_fits_write_rows(const struct fw_fits_file *file, struct fw_slab rows, const void *values,
                             enum fw_element element, uint64_t *checksum) {
  return move_rows(file, rows, values, element, checksum);
}

fw_status fw_fits_checksum_rows(const struct fw_fits_file *file, struct fw_slab rows, uint64_t *checksum) {
  return move_rows(file, rows, NULL, FW_FLOAT32, checksum);
}

const char *fw_fits_library_version(void) {
  static char text[32];
  snprintf(text, sizeof text, "cfitsio %d.%d", CFITSIO_MAJOR, CFITSIO_MINOR);
  return text;
}
