#include "lattice/gauge_file.h"

#include "core/checksum.h"
#include "core/counts.h"
#include "core/ranks.h"
#include "io/files.h"
#include "lattice/formats.h"
#include "lattice/observables.h"
#include "lattice/transfer.h"

#include <endian.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

static const double header_tolerance = 1e-6; // some headers have six digits

// A pipe opens at once, and is then refused as too short.
static fw_status open_to_read(struct fw_arena *arena, const char *path, struct lattice_open_file *file) {
  *file = (struct lattice_open_file){path, -1, fw_file_bytes(path)};
  return fw_open_file(arena, path, O_RDONLY | O_NONBLOCK, &file->descriptor) == FW_OK ? FW_OK : FW_BAD_INPUT;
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

static fw_status read_planes(struct lattice_transfer *transfer, const char *path, double *strays) {
  FW_LOCAL_ARENA(arena);
  struct lattice_open_file file;
  FW_TRY(open_to_read(&arena, path, &file));
  for (; transfer->t < transfer->end_t; transfer->t++) {
    FW_TRY(lattice_read_at(&file, transfer->stored, transfer->bytes, lattice_transfer_offset(transfer)));
    lattice_add_to_checksums(transfer);
    *strays += (double)lattice_decode_links(transfer);
    FW_TRY(lattice_put_planes(transfer->field, transfer->z, transfer->t, transfer->planes, transfer->values));
  }
  return FW_OK;
}

static fw_status compare_checksums(const struct lattice_transfer *transfer, const char *path) {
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
  struct lattice_transfer transfer = lattice_start_transfer(&arena, field, header);
  double strays = 0;
  FW_TRY(fw_agree(read_planes(&transfer, path, &strays)));
  FW_TRY(lattice_join_checksums(&transfer));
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

static fw_status write_planes(struct lattice_transfer *transfer, const char *path) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, path, O_WRONLY, &descriptor));
  for (; transfer->t < transfer->end_t; transfer->t++) {
    FW_TRY(lattice_get_planes(transfer->field, transfer->z, transfer->t, transfer->planes, transfer->values));
    lattice_encode_links(transfer);
    lattice_add_to_checksums(transfer);
    FW_TRY(fw_write_at(descriptor, path, transfer->stored, (size_t)transfer->bytes,
                       lattice_transfer_offset(transfer)));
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
  struct lattice_transfer transfer = lattice_start_transfer(&arena, field, &header);
  FW_TRY(fw_agree(write_planes(&transfer, part)));
  FW_TRY(lattice_join_checksums(&transfer));
  memcpy(header.checksums, transfer.checksums, sizeof header.checksums);
  return FW_ON_RANK_0(finish_file(part, path, wrap(&arena, &header, number), data_end));
}
