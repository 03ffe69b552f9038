// Hints to the CPU about its caches and its arithmetic.
#pragma once

#include "core/lanes.h"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

enum { FW_LINE_BYTES = 64 };

// To the second level, where more lines can be under way than to the first.
FW_INLINE void lanes_prefetch(const void *line) {
  __builtin_prefetch(line, 0, 2);
}

// For a line that other cores have read, which must give it up before it is written.
FW_INLINE void lanes_prefetch_to_write(const void *line) {
  __builtin_prefetch(line, 1, 3);
}

// Subnormal numbers take a hundred times longer. This has the thread treat them as zero, and returns the mode
// to restore.
FW_INLINE unsigned lanes_flush_underflow(void) {
#ifdef __x86_64__
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  return mode;
#else
  return 0;
#endif
}

FW_INLINE void lanes_restore_underflow(unsigned mode) {
#ifdef __x86_64__
  _mm_setcsr(mode);
#endif
}
