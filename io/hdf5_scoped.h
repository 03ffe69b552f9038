// For the modules that call HDF5 itself.
#pragma once

#include <hdf5.h>

static inline void fw_h5_release_id(const hid_t *id) {
  if (*id > 0)
    H5Idec_ref(*id);
}

// An identifier that is closed when its block ends.
#define SCOPED __attribute__((cleanup(fw_h5_release_id))) const hid_t
