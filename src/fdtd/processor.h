// Hints to the CPU about its caches and its arithmetic.
#pragma once

#include "core/lanes.h"

enum { FDTD_LINE_BYTES = 64 };

// The FW_LANES values from lane `first` on, of two vectors laid end to end.
FW_INLINE lanes fdtd_lanes_from(lanes low, lanes high, int first) {
#ifdef __clang__
  const lanes both[2] = {low, high};
  return lanes_load((const real *)both + first);
#else
  return __builtin_shuffle(low, high, LANES_CONVERT(lanes_indices(), lane_bits) + first);
#endif
}

// To the second level, where more lines can be under way than to the first.
FW_INLINE void fdtd_call_to_cache(const void *line) {
  __builtin_prefetch(line, 0, 2);
}

#ifdef __x86_64__
#include <immintrin.h>

// Stores to aligned memory without first reading it into the cache. End a run of them with fdtd_end_streams.
FW_INLINE void fdtd_stream(real *to, lanes value) {
#if FW_VECTOR_BYTES == 64
  _mm512_stream_si512((void *)to, (__m512i)value);
#elif FW_VECTOR_BYTES == 32
  _mm256_stream_si256((void *)to, (__m256i)value);
#else
  _mm_stream_si128((void *)to, (__m128i)value);
#endif
}

FW_INLINE void fdtd_end_streams(void) {
  _mm_sfence();
}

// The front of a pulse is full of subnormal numbers, which take a hundred times longer. This has the thread
// treat them as zero, and returns the mode to restore.
FW_INLINE unsigned fdtd_flush_underflow(void) {
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  return mode;
}

FW_INLINE void fdtd_restore_underflow(unsigned mode) {
  _mm_setcsr(mode);
}

#else

FW_INLINE void fdtd_stream(real *to, lanes value) {
  lanes_store(to, value, FW_LANES);
}

FW_INLINE void fdtd_end_streams(void) {}

FW_INLINE unsigned fdtd_flush_underflow(void) {
  return 0;
}

FW_INLINE void fdtd_restore_underflow(unsigned mode) {}

#endif
