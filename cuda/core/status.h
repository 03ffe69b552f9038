// CUDA errors as statuses.
#pragma once

#include "core/status.h"

#include <cuda_runtime_api.h>
#include <string.h>

static inline fw_status fw_cuda_status(cudaError_t error, const char *call) {
  if (error == cudaSuccess)
    return FW_OK;
  return fw_fail("GPU: %.*s failed: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

#define FW_CUDA_TRY(call) FW_TRY(fw_cuda_status(call, #call))

// What a launcher returns after its launch.
#define FW_LAUNCHED() fw_cuda_status(cudaGetLastError(), __func__)

#define FW_QUEUE(stream) ((cudaStream_t)(stream)->queue)
