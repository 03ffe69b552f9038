// A small lattice's kernels last a few microseconds, as long as the gaps between them. From compute
// capability 9 on, a kernel may therefore start before the one before it has ended, and wait for that one
// itself.
#pragma once

#include "core/device.h"
#include "cuda/core/status.h"

// Every thread of a kernel that is launched early calls this before it touches memory.
static __device__ __forceinline__ void wait_for_kernel_before() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <auto kernel, typename... Arguments>
static fw_status launch_early(fw_stream *stream, dim3 grid, int threads, Arguments... arguments) {
  static cudaFuncAttributes compiled;
  if (!compiled.ptxVersion)
    FW_CUDA_TRY(cudaFuncGetAttributes(&compiled, kernel));
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {
      grid, dim3(threads), 0, FW_QUEUE(stream), &early, compiled.ptxVersion >= 90};
  FW_CUDA_TRY(cudaLaunchKernelEx(&config, kernel, arguments...));
  return FW_OK;
}
