// Moves a list of arrays to and from an HDF5 file, in bounded pieces. All of it is collective.
#pragma once

#include "io/hdf5_file.h"

// Writes this rank's boxes of the split arrays into a file that has been laid out for them, and flushes it.
fw_status fw_write_split_arrays(const char *path, const struct fw_contents *contents);

// Writes the part file and renames it, so that `path` is always either the old file or the new.
fw_status fw_save_arrays(const char *path, const struct fw_contents *contents);

// The same with a checksum on each array. State that is not finite fails and replaces nothing.
fw_status fw_save_state(const char *path, const struct fw_contents *contents);

// Fills the arrays from a file of fw_save_state, on any number of ranks, checking shapes and checksums.
fw_status fw_restore_state(struct fw_h5 *file, const struct fw_contents *contents);
