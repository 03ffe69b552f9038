#include "io/arrays.h"

#include "core/counts.h"
#include "core/ranks.h"
#include "io/files.h"

#include <fcntl.h>
#include <string.h>

enum { PIECE_BYTES = 16000000 };

// Walks this rank's part of an array. `data` is the piece's place in the array's own memory, or a buffer.
struct walk {
  const struct fw_array *array;
  struct fw_box held, piece;
  char *data;
  int64_t elements; // of the piece
};

static struct walk start_walk(struct fw_arena *arena, const struct fw_array *array) {
  struct walk walk = {.array = array, .held = fw_held_box(array), .data = array->data};
  const int64_t bytes = fw_box_size(&walk.held, array->axes) * (int64_t)fw_element_bytes(array->element);
  if (!array->data)
    walk.data = FW_NEW(arena, char, fw_min(bytes, PIECE_BYTES));
  return walk;
}

static bool next_piece(struct walk *walk) {
  const int64_t element_bytes = (int64_t)fw_element_bytes(walk->array->element);
  if (walk->array->data)
    walk->data += walk->elements * element_bytes;
  const bool found = fw_next_piece(&walk->held, walk->array->axes, PIECE_BYTES / element_bytes, &walk->piece);
  walk->elements = fw_box_size(&walk->piece, walk->array->axes);
  return found;
}

struct writeback {
  int descriptor;
  int64_t bytes; // written since it was last started
};

// With `checksum`, it is state: this rank's share is added, and it must be finite.
static fw_status write_array(struct fw_h5 *file, struct writeback *writeback, const struct fw_array *array,
                             uint64_t *checksum) {
  FW_LOCAL_ARENA(arena);
  for (struct walk walk = start_walk(&arena, array); next_piece(&walk);) {
    if (!array->data)
      FW_TRY(array->get(array->context, &walk.piece, walk.data));
    if (checksum && !array->may_be_infinite && !fw_is_finite(array->element, walk.data, walk.elements))
      return fw_fail("%s is no longer finite, so it is not checkpointed; any earlier checkpoint stands",
                     array->path);
    if (checksum)
      *checksum += fw_box_checksum(array, &walk.piece, walk.data);
    if (array->holding != FW_SPLIT)
      continue;
    FW_TRY(fw_h5_write(file, array->path, array->element, &walk.piece, walk.data));
    writeback->bytes += walk.elements * (int64_t)fw_element_bytes(array->element);
    if (writeback->bytes >= FW_WRITEBACK_BYTES) {
      fw_start_writeback(writeback->descriptor);
      writeback->bytes = 0;
    }
  }
  return FW_OK;
}

static fw_status write_arrays(const char *path, const struct fw_contents *contents,
                              struct fw_contents *checksums) {
  bool has_split_arrays = false;
  for (int64_t i = 0; i < contents->array_count; i++)
    has_split_arrays |= contents->arrays[i].holding == FW_SPLIT;
  FW_LOCAL_ARENA(arena);
  struct fw_h5 file = {0};
  struct writeback writeback = {-1};
  if (has_split_arrays) {
    FW_TRY(fw_h5_open_together(&file, path));
    FW_TRY(fw_open_file(&arena, path, O_RDONLY, &writeback.descriptor));
  }
  for (int64_t i = 0; i < contents->array_count; i++) {
    const struct fw_array *array = &contents->arrays[i];
    uint64_t checksum = 0;
    if (array->holding == FW_SPLIT || (checksums && fw_rank() == 0))
      FW_TRY(write_array(&file, &writeback, array, checksums ? &checksum : NULL));
    if (!checksums)
      continue;
    FW_TRY(fw_wrapping_sum_over_ranks(&checksum));
    fw_add_attribute(checksums, (struct fw_attribute){array->path, "checksum", FW_UINT64, 0, &checksum});
  }
  if (!has_split_arrays)
    return FW_OK;
  FW_TRY(fw_h5_flush(&file));
  return fw_h5_close(&file);
}

fw_status fw_write_split_arrays(const char *path, const struct fw_contents *contents) {
  return write_arrays(path, contents, NULL);
}

static fw_status save(const char *path, const struct fw_contents *contents, bool is_state) {
  FW_LOCAL_ARENA(arena);
  const char *part = fw_part_path(&arena, path);
  struct fw_contents checksums = {.arena = &arena};
  FW_TRY(fw_h5_create(part, contents));
  FW_TRY(write_arrays(part, contents, is_state ? &checksums : NULL));
  FW_TRY(is_state ? fw_h5_extend(part, &checksums) : fw_barrier());
  return FW_ON_RANK_0(fw_rename_durably(part, path));
}

fw_status fw_save_arrays(const char *path, const struct fw_contents *contents) {
  return save(path, contents, false);
}

fw_status fw_save_state(const char *path, const struct fw_contents *contents) {
  return save(path, contents, true);
}

static fw_status read_array(struct fw_h5 *file, const struct fw_array *array, uint64_t *found,
                            uint64_t *expected) {
  FW_LOCAL_ARENA(arena);
  int axes = 0;
  int64_t shape[FW_MOST_AXES];
  FW_TRY(fw_h5_shape(file, array->path, &axes, shape));
  if (axes != array->axes || memcmp(shape, array->shape, (size_t)axes * sizeof *shape) != 0)
    return fw_fail("%s in %s does not have the shape that this case gives it", array->path, file->path);
  for (struct walk walk = start_walk(&arena, array); next_piece(&walk);) {
    FW_TRY(fw_h5_read(file, array->path, array->element, &walk.piece, walk.data));
    *found += fw_box_checksum(array, &walk.piece, walk.data);
    if (!array->data)
      FW_TRY(array->put(array->context, &walk.piece, walk.data));
  }
  return fw_h5_read_value(file, array->path, "checksum", FW_UINT64, expected);
}

fw_status fw_restore_state(struct fw_h5 *file, const struct fw_contents *contents) {
  for (int64_t i = 0; i < contents->array_count; i++) {
    const struct fw_array *array = &contents->arrays[i];
    uint64_t found = 0, expected = 0;
    FW_TRY(fw_agree(read_array(file, array, &found, &expected)));
    if (array->holding == FW_SPLIT)
      FW_TRY(fw_wrapping_sum_over_ranks(&found));
    FW_TRY(fw_agree(found == expected ? FW_OK
                                      : fw_fail("%s in %s fails its checksum", array->path, file->path)));
  }
  return FW_OK;
}
