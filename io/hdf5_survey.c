#include "io/hdf5_survey.h"

#include "io/hdf5_scoped.h"

#include <hdf5_hl.h>

static bool is_pair_of_parts(hid_t type) {
  return H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
         H5Tget_member_index(type, "r") >= 0 && H5Tget_member_index(type, "i") >= 0;
}

enum fw_h5_kind fw_h5_kind_of(struct fw_h5 *file, const char *object) {
  if (!fw_h5_has(file, object))
    return FW_H5_OTHER;
  SCOPED opened = H5Oopen(file->id, object, H5P_DEFAULT);
  if (H5Iget_type(opened) != H5I_DATASET)
    return FW_H5_OTHER;
  SCOPED type = H5Dget_type(opened);
  if (H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT)
    return FW_H5_REAL;
  return is_pair_of_parts(type) ? FW_H5_COMPLEX : FW_H5_OTHER;
}

const char *fw_h5_axis_label(struct fw_arena *arena, struct fw_h5 *file, const char *dataset, int axis) {
  char label[64] = "";
  SCOPED opened = H5Dopen2(file->id, dataset, H5P_DEFAULT);
  H5DSget_label(opened, (unsigned)axis, label, sizeof label);
  return fw_format(arena, "%s", label);
}

struct listing {
  struct fw_arena *arena;
  struct fw_h5 *file;
  const char *text;
  int count;
};

static herr_t list_grid(hid_t root, const char *path, const H5L_info_t *link, void *context) {
  enum { MOST_LISTED = 40 };
  struct listing *listing = context;
  int axes = 0;
  int64_t shape[FW_MOST_AXES];
  if (fw_h5_kind_of(listing->file, path) == FW_H5_OTHER ||
      fw_h5_shape(listing->file, path, &axes, shape) != FW_OK || axes < 2)
    return 0;
  const bool is_full = listing->count == MOST_LISTED;
  listing->text = fw_format(listing->arena, "%s%s%s", listing->text, listing->count++ ? ", " : "",
                            is_full ? "..." : path);
  return is_full;
}

const char *fw_h5_list_grids(struct fw_arena *arena, struct fw_h5 *file) {
  struct listing listing = {arena, file, ""};
  H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, list_grid, &listing);
  return listing.text;
}
