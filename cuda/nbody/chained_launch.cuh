// Kernels of a few microseconds, launched so that each is set up while the one before it still runs.
#pragma once

#include "core/device.h"
#include "core/inline.h"
#include "cuda/core/status.h"

#include <cuda_runtime.h>

// Lets a kernel read, before its turn, what the kernel before it does not change.
FW_KERNEL_INLINE void look_ahead() {
  __threadfence(); // empties the first cache
}

// A chained kernel calls this before it writes global memory.
FW_KERNEL_INLINE void await_turn() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <auto KERNEL, typename... Arguments>
static fw_status launch_chained(fw_stream *stream, int64_t blocks, dim3 threads, Arguments... arguments) {
  static cudaFuncAttributes compiled;
  if (!compiled.ptxVersion)
    FW_CUDA_TRY(cudaFuncGetAttributes(&compiled, KERNEL));
  cudaLaunchAttribute chain = {cudaLaunchAttributeProgrammaticStreamSerialization};
  chain.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch = {(unsigned)blocks, threads, 0,
                                     FW_QUEUE(stream), &chain,  compiled.ptxVersion >= 90};
  FW_CUDA_TRY(cudaLaunchKernelEx(&launch, KERNEL, arguments...));
  return FW_OK;
}
