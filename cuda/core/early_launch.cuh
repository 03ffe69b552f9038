// A small problem's kernels last a few microseconds, as long as the gaps between them. From compute
// capability 9.0 on, one may start while those before it still run, and wait for them on the device.
#pragma once

#include "core/device.h"
#include "core/inline.h"
#include "cuda/core/status.h"

#include <cuda_runtime.h>

// Every thread of a kernel that starts early calls this before it touches what earlier kernels use.
FW_KERNEL_INLINE void fw_await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Lets the next kernel start now, and not only as this one's blocks end.
FW_KERNEL_INLINE void fw_admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Both, in the order that lets only one kernel wait ahead of the one that runs.
FW_KERNEL_INLINE void fw_await_turn() {
  fw_await_earlier_kernels();
  fw_admit_next_kernel();
}

static __global__ void fw_show_architecture() {}

static bool fw_can_start_early() {
  cudaFuncAttributes compiled;
  return cudaFuncGetAttributes(&compiled, fw_show_architecture) == cudaSuccess && compiled.ptxVersion >= 90;
}

template <typename... Parameters, typename... Arguments>
static fw_status fw_launch_early(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                                 size_t shared_bytes, fw_stream *stream, const Arguments &...arguments) {
  static const bool starts_early = fw_can_start_early();
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = starts_early;
  const cudaLaunchConfig_t config = {blocks, threads, shared_bytes, FW_QUEUE(stream), &early, 1};
  FW_CUDA_TRY(cudaLaunchKernelEx(&config, kernel, arguments...));
  return FW_OK;
}
