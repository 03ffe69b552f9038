// The kernels of a small grid take less time than it takes to start them. From compute capability 9.0 on, one
// may start while those before it still run, and wait for them on the device.
#pragma once

#include "core/device.h"
#include "cuda/core/status.h"

// A kernel that is given to `launch` calls this before it touches what other kernels read or write.
static __device__ void follow_last_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

static __global__ void show_architecture() {}

static bool can_start_early() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, show_architecture) == cudaSuccess && attributes.ptxVersion >= 90;
}

template <typename... parameters, typename... arguments>
static fw_status launch(void (*kernel)(parameters...), dim3 blocks, dim3 threads, size_t shared_bytes,
                        fw_stream *stream, const arguments &...given) {
  static const bool starts_early = can_start_early();
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = starts_early;
  const cudaLaunchConfig_t config = {blocks, threads, shared_bytes, FW_QUEUE(stream), &early, 1};
  FW_CUDA_TRY(cudaLaunchKernelEx(&config, kernel, given...));
  return FW_OK;
}
