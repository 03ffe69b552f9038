#include "lattice/gauge_file.h"

#include "core/checksum.h"
#include "core/counts.h"
#include "core/ranks.h"
#include "io/files.h"
#include "lattice/formats.h"
#include "lattice/loops.h"

#include <complex.h>
#include <endian.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

static const double header_tolerance = 1e-6; // some headers have six digits
static const double unitarity_tolerance = 1e-3;

static int64_t site_bytes(const struct lattice_file_header *header) {
  return LATTICE_AXES * header->rows * 6 * header->real_bytes;
}

int64_t lattice_file_data_bytes(const struct lattice_file_header *header) {
  return site_bytes(header) * header->size[0] * header->size[1] * header->size[2] * header->size[3];
}

static fw_status open_to_read(struct fw_arena *arena, const char *path, struct lattice_open_file *file) {
  *file = (struct lattice_open_file){path, -1, fw_file_bytes(path)};
  return fw_open_file(arena, path, O_RDONLY, &file->descriptor) == FW_OK ? FW_OK : FW_BAD_INPUT;
}

static fw_status inspect(const char *path, struct lattice_file_header *header, uint64_t *identity) {
  FW_LOCAL_ARENA(arena);
  struct lattice_open_file file;
  uint32_t magic = 0;
  FW_TRY(open_to_read(&arena, path, &file));
  FW_TRY(lattice_read_at(&file, &magic, sizeof magic, 0));
  const bool is_ildg = be32toh(magic) == LATTICE_LIME_MAGIC;
  *header = (struct lattice_file_header){is_ildg ? LATTICE_ILDG : LATTICE_NERSC, .plaquette = NAN,
                                         .link_trace = NAN};
  FW_TRY(is_ildg ? lattice_read_ildg_header(&file, header) : lattice_read_nersc_header(&file, header));
  *identity = fw_checksum(header->checksums, sizeof *header->checksums, 0, 2);
  if (header->has_checksum)
    return FW_OK;
  fw_warn("%s has no checksum, so damage to it may go unnoticed", path);
  const int64_t piece = 1 << 22;
  char *bytes = FW_NEW(&arena, char, piece);
  for (int64_t done = 0; done < lattice_file_data_bytes(header); done += piece) {
    const int64_t count = fw_min(piece, lattice_file_data_bytes(header) - done);
    FW_TRY(lattice_read_at(&file, bytes, count, header->data_offset + done));
    *identity += fw_checksum(bytes, 8, done / 8, count / 8);
  }
  return FW_OK;
}

fw_status lattice_inspect_file(const char *path, struct lattice_file_header *header, uint64_t *identity) {
  FW_TRY(FW_ON_RANK_0(inspect(path, header, identity)));
  FW_TRY(fw_broadcast(header, sizeof *header));
  return fw_broadcast(identity, sizeof *identity);
}

// This rank's planes of one slice: as they lie in the file, and as the field takes them.
struct transfer {
  struct lattice_field *field;
  const struct lattice_file_header *header;
  int z, t, planes, end_t;
  int64_t sites;
  unsigned char *stored;
  void *values;
  uint32_t checksums[2];
};

static struct transfer start_transfer(struct fw_arena *arena, struct lattice_field *field,
                                      const struct lattice_file_header *header) {
  const struct lattice_layout *layout = field->layout;
  struct transfer transfer = {field, header, layout->origin[LATTICE_Z] + layout->ghosts[LATTICE_Z],
                              layout->origin[LATTICE_T] + layout->ghosts[LATTICE_T],
                              lattice_owned(layout, LATTICE_Z)};
  transfer.end_t = transfer.t + lattice_owned(layout, LATTICE_T);
  transfer.sites = (int64_t)transfer.planes * layout->size[LATTICE_X] * layout->size[LATTICE_Y];
  transfer.stored = FW_NEW(arena, unsigned char, transfer.sites *site_bytes(header));
  transfer.values = FW_NEW(arena, char, transfer.sites *LATTICE_SITE_REALS * layout->real_bytes);
  return transfer;
}

static int64_t first_site(const struct transfer *transfer) {
  const int *size = transfer->header->size;
  return (int64_t)size[LATTICE_X] * size[LATTICE_Y] * (transfer->z + size[LATTICE_Z] * transfer->t);
}

static int64_t file_offset(const struct transfer *transfer) {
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
static void add_to_checksums(struct transfer *transfer) {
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

// Leaves the whole file's checksums on rank 0.
static fw_status join_checksums(struct transfer *transfer) {
  FW_LOCAL_ARENA(arena);
  uint32_t *all = FW_NEW(&arena, uint32_t, 2 * fw_ranks()), *own = transfer->checksums;
  if (fw_ranks() > 1)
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

// Returns how many links are not in SU(3).
static int64_t decode_links(const struct transfer *transfer) {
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

static void encode_links(const struct transfer *transfer) {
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

static fw_status read_planes(struct transfer *transfer, const char *path, double *strays) {
  FW_LOCAL_ARENA(arena);
  struct lattice_open_file file;
  FW_TRY(open_to_read(&arena, path, &file));
  for (; transfer->t < transfer->end_t; transfer->t++) {
    FW_TRY(lattice_read_at(&file, transfer->stored, transfer->sites * site_bytes(transfer->header),
                           file_offset(transfer)));
    add_to_checksums(transfer);
    *strays += (double)decode_links(transfer);
    FW_TRY(lattice_put_planes(transfer->field, transfer->z, transfer->t, transfer->planes, transfer->values));
  }
  return FW_OK;
}

static fw_status compare_checksums(const struct transfer *transfer, const char *path) {
  const uint32_t *found = transfer->checksums, *stated = transfer->header->checksums;
  for (int i = 0; transfer->header->has_checksum && i < 2; i++)
    if (found[i] != stated[i])
      return fw_refuse("%s fails its checksum: the links give %08x, and the file states %08x", path, found[i],
                       stated[i]);
  return FW_OK;
}

static fw_status compare_average(const char *path, const char *name, double found, double stated) {
  if (fabs(found - stated) > header_tolerance)
    return fw_refuse("%s: the links have a %s of %.9f, and the header states %.9f", path, name, found,
                     stated);
  return FW_OK;
}

fw_status lattice_read_file(struct lattice_field *field, const char *path,
                            const struct lattice_file_header *header) {
  FW_LOCAL_ARENA(arena);
  struct transfer transfer = start_transfer(&arena, field, header);
  double strays = 0;
  FW_TRY(fw_agree(read_planes(&transfer, path, &strays)));
  FW_TRY(join_checksums(&transfer));
  FW_TRY(FW_ON_RANK_0(compare_checksums(&transfer, path)));
  FW_TRY(fw_sum_over_ranks(&strays, 1));
  if (strays > 0)
    return fw_refuse("%s: %.0f of its links are not SU(3) matrices", path, strays);
  struct lattice_plaquettes found;
  FW_TRY(lattice_change_links(field, field->kernels->reunitarize, &(struct lattice_links){field->links}));
  FW_TRY(lattice_plaquettes(field, LATTICE_NO_TWIST, &found));
  FW_TRY(compare_average(path, "plaquette", found.all, header->plaquette));
  return compare_average(path, "link trace", found.link_trace, header->link_trace);
}

static fw_status create_reserved(const char *path, int64_t bytes) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
  return fw_reserve_file(path, bytes);
}

static fw_status write_planes(struct transfer *transfer, const char *path) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY, &descriptor));
  for (; transfer->t < transfer->end_t; transfer->t++) {
    FW_TRY(lattice_get_planes(transfer->field, transfer->z, transfer->t, transfer->planes, transfer->values));
    encode_links(transfer);
    add_to_checksums(transfer);
    FW_TRY(fw_write_at(descriptor, path, transfer->stored,
                       (size_t)(transfer->sites * site_bytes(transfer->header)), file_offset(transfer)));
    fw_start_writeback(descriptor);
  }
  return fw_sync_file(descriptor, path);
}

static fw_status finish_file(const char *part, const char *path, struct lattice_wrapping wrapping,
                             int64_t data_end) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, part, O_WRONLY, &descriptor));
  FW_TRY(fw_write_at(descriptor, part, wrapping.before.start, wrapping.before.length, 0));
  FW_TRY(fw_write_at(descriptor, part, wrapping.after.start, wrapping.after.length, data_end));
  return fw_rename_durably(part, path);
}

fw_status lattice_write_file(struct lattice_field *field, const char *path, enum lattice_format format,
                             int64_t number) {
  FW_LOCAL_ARENA(arena);
  __auto_type wrap = format == LATTICE_ILDG ? lattice_wrap_as_ildg : lattice_wrap_as_nersc;
  const char *part = fw_part_path(&arena, path);
  struct lattice_plaquettes averages;
  FW_TRY(lattice_plaquettes(field, LATTICE_NO_TWIST, &averages));
  struct lattice_file_header header = {format, .rows = 3, .real_bytes = field->layout->real_bytes,
                                       .plaquette = averages.all, .link_trace = averages.link_trace};
  memcpy(header.size, field->layout->size, sizeof header.size);
  const struct lattice_wrapping draft = wrap(&arena, &header, number);
  header.data_offset = (int64_t)draft.before.length;
  const int64_t data_end = header.data_offset + lattice_file_data_bytes(&header);
  FW_TRY(FW_ON_RANK_0(create_reserved(part, data_end + (int64_t)draft.after.length)));
  struct transfer transfer = start_transfer(&arena, field, &header);
  FW_TRY(fw_agree(write_planes(&transfer, part)));
  FW_TRY(join_checksums(&transfer));
  memcpy(header.checksums, transfer.checksums, sizeof header.checksums);
  return FW_ON_RANK_0(finish_file(part, path, wrap(&arena, &header, number), data_end));
}
