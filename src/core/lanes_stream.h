// Stores for large results that nothing reads soon. On x86 they pass the caches by, which saves reading each
// line before it is overwritten. A thread calls lanes_end_streaming before another may read what it wrote.
#pragma once

#include "core/lanes.h"

#if defined(FW_X86_) && !defined(__CUDACC__)

// Whether `to` took a whole, aligned vector of reals.
FW_INLINE bool lanes_try_streaming(void *to, size_t element_bytes, lanes value, int count) {
  if (element_bytes != sizeof(real) || count < FW_LANES || (uintptr_t)to % sizeof value != 0)
    return false;
  FW_X86_(stream)(to, value);
  return true;
}

#define lanes_end_streaming() _mm_sfence()

#else

#define lanes_try_streaming(to, element_bytes, value, count) false
#define lanes_end_streaming() ((void)0)

#endif

FW_KERNEL_INLINE void lanes_stream_doubles(double *to, lanes value, int count) {
  if (!lanes_try_streaming(to, sizeof *to, value, count))
    lanes_store_doubles(to, value, count);
}

FW_KERNEL_INLINE void lanes_stream_floats(float *to, lanes value, int count) {
  if (!lanes_try_streaming(to, sizeof *to, value, count))
    lanes_store_floats(to, value, count);
}
