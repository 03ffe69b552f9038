#include "lattice/transfer.h"

#include "core/ranks.h"

#include <complex.h>
#include <endian.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

static const double unitarity_tolerance = 1e-3;

static int64_t site_bytes(const struct lattice_file_header *header) {
  return LATTICE_AXES * header->rows * 6 * header->real_bytes;
}

int64_t lattice_file_data_bytes(const struct lattice_file_header *header) {
  return site_bytes(header) * header->size[0] * header->size[1] * header->size[2] * header->size[3];
}

struct lattice_transfer lattice_start_transfer(struct fw_arena *arena, struct lattice_field *field,
                                               const struct lattice_file_header *header) {
  const struct lattice_layout *layout = field->layout;
  struct lattice_transfer transfer = {field, header, layout->origin[LATTICE_Z] + layout->ghosts[LATTICE_Z],
                                      layout->origin[LATTICE_T] + layout->ghosts[LATTICE_T],
                                      lattice_owned(layout, LATTICE_Z)};
  transfer.end_t = transfer.t + lattice_owned(layout, LATTICE_T);
  transfer.sites = (int64_t)transfer.planes * layout->size[LATTICE_X] * layout->size[LATTICE_Y];
  transfer.bytes = transfer.sites * site_bytes(header);
  transfer.stored = FW_NEW(arena, unsigned char, transfer.bytes);
  transfer.values = FW_NEW(arena, char, transfer.sites *LATTICE_SITE_REALS * layout->real_bytes);
  return transfer;
}

static int64_t first_site(const struct lattice_transfer *transfer) {
  const int *size = transfer->header->size;
  return (int64_t)size[LATTICE_X] * size[LATTICE_Y] * (transfer->z + size[LATTICE_Z] * transfer->t);
}

int64_t lattice_transfer_offset(const struct lattice_transfer *transfer) {
  return transfer->header->data_offset + first_site(transfer) * site_bytes(transfer->header);
}

static uint32_t word_at(const struct lattice_file_header *header, const unsigned char *bytes) {
  uint32_t word = 0;
  memcpy(&word, bytes, sizeof word);
  return header->is_little_endian ? le32toh(word) : be32toh(word);
}

static uint32_t rotated(uint32_t word, int64_t bits) {
  return word << bits | word >> (32 - bits) % 32;
}

// NERSC adds all 32-bit words. SciDAC takes each site's CRC, turned by two amounts that depend on its place.
void lattice_add_to_checksums(struct lattice_transfer *transfer) {
  const struct lattice_file_header *header = transfer->header;
  const int64_t bytes = site_bytes(header), first = first_site(transfer);
  uint32_t sum = 0, a = 0, b = 0;
#pragma omp parallel for reduction(+ : sum) reduction(^ : a, b)
  for (int64_t site = 0; site < transfer->sites; site++) {
    const unsigned char *stored = transfer->stored + site * bytes;
    for (int64_t i = 0; header->format == LATTICE_NERSC && i < bytes; i += 4)
      sum += word_at(header, stored + i);
    const uint32_t crc = header->format == LATTICE_ILDG ? (uint32_t)crc32(0, stored, (uInt)bytes) : 0;
    a ^= rotated(crc, (first + site) % 29);
    b ^= rotated(crc, (first + site) % 31);
  }
  transfer->checksums[0] = (transfer->checksums[0] + sum) ^ a;
  transfer->checksums[1] ^= b;
}

fw_status lattice_join_checksums(struct lattice_transfer *transfer) {
  FW_LOCAL_ARENA(arena);
  uint32_t *all = FW_NEW(&arena, uint32_t, 2 * fw_ranks()), *own = transfer->checksums;
  FW_TRY(fw_gather(own, all, sizeof transfer->checksums));
  for (int i = 2; i < 2 * fw_ranks(); i++)
    own[i % 2] = transfer->header->format == LATTICE_NERSC ? own[i % 2] + all[i] : own[i % 2] ^ all[i];
  return FW_OK;
}

union bits {
  uint32_t word;
  float single;
  uint64_t long_word;
  double real;
};

static double decode(const struct lattice_file_header *header, const unsigned char *bytes) {
  if (header->real_bytes == 4)
    return (double)(union bits){.word = word_at(header, bytes)}.single;
  const uint64_t first = word_at(header, bytes), second = word_at(header, bytes + 4);
  return (union bits){.long_word = header->is_little_endian ? second << 32 | first : first << 32 | second}
      .real;
}

static void encode(const struct lattice_file_header *header, double value, unsigned char *bytes) {
  if (header->real_bytes == 4)
    memcpy(bytes, &(uint32_t){htobe32((union bits){.single = (float)value}.word)}, 4);
  else
    memcpy(bytes, &(uint64_t){htobe64((union bits){.real = value}.long_word)}, 8);
}

static void complete_link(double complex u[3][3]) {
  for (int j = 0; j < 3; j++)
    u[2][j] = conj(u[0][(j + 1) % 3] * u[1][(j + 2) % 3] - u[0][(j + 2) % 3] * u[1][(j + 1) % 3]);
}

static double square_of(double complex z) {
  return creal(z) * creal(z) + cimag(z) * cimag(z);
}

// Two rows of length 1 are orthogonal if their cross product has length 1 too.
static bool is_in_su3(double complex u[3][3], int rows) {
  const double complex stated[3] = {u[2][0], u[2][1], u[2][2]};
  complete_link(u);
  double error = 0;
  for (int i = 0; i < 3; i++)
    error += fabs(square_of(u[i][0]) + square_of(u[i][1]) + square_of(u[i][2]) - 1) +
             (rows == 3 ? square_of(stated[i] - u[2][i]) : 0);
  return error < unitarity_tolerance;
}

int64_t lattice_decode_links(const struct lattice_transfer *transfer) {
  const struct lattice_file_header *header = transfer->header;
  int64_t strays = 0;
#pragma omp parallel for reduction(+ : strays)
  for (int64_t link = 0; link < LATTICE_AXES * transfer->sites; link++) {
    double complex u[3][3] = {0};
    double *reals = (double *)u;
    for (int k = 0; k < 6 * header->rows; k++)
      reals[k] = decode(header, transfer->stored + (link * 6 * header->rows + k) * header->real_bytes);
    strays += !is_in_su3(u, header->rows);
    for (int k = 0; k < LATTICE_LINK_REALS; k++)
      if (transfer->field->precision == FW_DOUBLE)
        ((double *)transfer->values)[link * LATTICE_LINK_REALS + k] = reals[k];
      else
        ((float *)transfer->values)[link * LATTICE_LINK_REALS + k] = (float)reals[k];
  }
  return strays;
}

void lattice_encode_links(const struct lattice_transfer *transfer) {
  const struct lattice_file_header *header = transfer->header;
#pragma omp parallel for
  for (int64_t link = 0; link < LATTICE_AXES * transfer->sites; link++) {
    double complex u[3][3];
    double *reals = (double *)u;
    for (int k = 0; k < LATTICE_LINK_REALS; k++)
      reals[k] = transfer->field->precision == FW_DOUBLE
                     ? ((double *)transfer->values)[link * LATTICE_LINK_REALS + k]
                     : (double)((float *)transfer->values)[link * LATTICE_LINK_REALS + k];
    complete_link(u);
    for (int k = 0; k < 18; k++)
      encode(header, reals[k], transfer->stored + (link * 18 + k) * header->real_bytes);
  }
}
