// Questions about an HDF5 file whose layout is not known beforehand. Nothing here is collective.
#pragma once

#include "io/hdf5_file.h"

enum fw_h5_kind { FW_H5_REAL, FW_H5_COMPLEX, FW_H5_OTHER };

// Groups, text and what is not there are FW_H5_OTHER.
enum fw_h5_kind fw_h5_kind_of(struct fw_h5 *file, const char *object);

// "" for an axis without a label.
const char *fw_h5_axis_label(struct fw_arena *arena, struct fw_h5 *file, const char *dataset, int axis);

// The paths of the numeric datasets of two axes or more, with commas between them.
const char *fw_h5_list_grids(struct fw_arena *arena, struct fw_h5 *file);
