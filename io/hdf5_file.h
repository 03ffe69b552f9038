// HDF5 files as fieldwork writes and reads them.
//
// Rank 0 alone lays a file out and reserves its space; then all ranks open it through MPI-IO and write their
// boxes independently. A collective write can hide a full disk, and collective metadata can hang on one.
// After a failed write the file is left open: closing it can hang too.
#pragma once

#include "io/contents.h"
#include "io/undo.h"

struct fw_h5 {
  const char *path;
  int64_t id;
};

// These four are collective.
fw_status fw_h5_create(const char *path, const struct fw_contents *contents); // writes the whole arrays
fw_status fw_h5_extend(const char *path,
                       const struct fw_contents *contents); // replaces what is there already
fw_status fw_h5_open_together(struct fw_h5 *file, const char *path);
fw_status fw_h5_flush(struct fw_h5 *file); // to the disk

// For rank 0, while no rank has the file open. It also starts the file on its way to the disk.
fw_status fw_h5_extend_alone(const char *path, const struct fw_contents *contents);

bool fw_is_hdf5(const char *path);

// For reading, by this rank alone.
fw_status fw_h5_open(struct fw_h5 *file, const char *path);

// Collective if the file was opened together.
fw_status fw_h5_close(struct fw_h5 *file);

// A box of at most 1 GiB, converted from or to `element`.
fw_status fw_h5_write(struct fw_h5 *file, const char *dataset, enum fw_element element,
                      const struct fw_box *box, const void *data);
fw_status fw_h5_read(struct fw_h5 *file, const char *dataset, enum fw_element element,
                     const struct fw_box *box, void *data);

bool fw_h5_has(struct fw_h5 *file, const char *object);
fw_status fw_h5_shape(struct fw_h5 *file, const char *dataset, int *axes, int64_t shape[FW_MOST_AXES]);

// Where the values of a dataset that fieldwork laid out lie in the file.
fw_status fw_h5_extent(struct fw_h5 *file, const char *dataset, struct fw_extent *extent);

// Attributes that hold one value.
fw_status fw_h5_read_value(struct fw_h5 *file, const char *object, const char *name, enum fw_element element,
                           void *value);
fw_status fw_h5_read_text(struct fw_h5 *file, const char *object, const char *name, struct fw_arena *arena,
                          char **text);

const char *fw_h5_library_version(void);
