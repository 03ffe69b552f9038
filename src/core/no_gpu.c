// Stands in for cuda/core/ in a build without nvcc.
#include "core/backend.h"

fw_status fw_find_gpus(const struct fw_backend **backend, int *count, const char **absence) {
  *backend = NULL;
  *count = 0;
  *absence = "this copy of fieldwork was built without CUDA";
  return FW_OK;
}
