// Where the threads of a parallel region wait for each other every few microseconds. OpenMP's barrier would
// cost a call of the system each time.
#pragma once

#include "core/inline.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

enum { FW_MOST_AT_MEETING = 64 };

// Starts zeroed, and serves one region.
struct fw_meeting {
  struct {
    _Alignas(128) _Atomic int64_t count; // processors fetch their lines in pairs
  } arrivals[FW_MOST_AT_MEETING];
};

FW_INLINE void fw_meet(struct fw_meeting *meeting) {
  enum { PATIENCE = 1000 }; // after which the other thread probably has no core
  const int threads = omp_get_num_threads();
  _Atomic int64_t *own = &meeting->arrivals[omp_get_thread_num()].count;
  const int64_t count = atomic_load_explicit(own, memory_order_relaxed) + 1;
  atomic_store_explicit(own, count, memory_order_release);
  for (int other = 0; other < threads; other++)
    __builtin_prefetch(&meeting->arrivals[other]);
  for (int other = 0; other < threads; other++)
    for (int64_t looks = 0;
         atomic_load_explicit(&meeting->arrivals[other].count, memory_order_acquire) < count; looks++) {
      if (looks > PATIENCE)
        sched_yield();
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
}
