// How the threads come to a kernel. A large slab has a parallel region for each. The kernels of a small one
// last no longer than a region takes to start, so there all threads go through a whole run of passes as a
// team.
#pragma once

#include "core/meeting.h"
#include "fdtd/tiles_cpu.h"

enum { ITEMS_WORTH_NEW_THREADS = 3000, ITEMS_WORTH_THREADS = 300, CACHED_ITEMS_WORTH_THREADS = 40 };

static _Thread_local struct fw_meeting *team; // while this thread is in one

static fw_status run_as_team(const struct fdtd_tiling *tiling, fw_stream_work *work, void *context) {
  if (!tiling->is_cached || tiling->threads == 1 || tiling->threads > FW_MOST_AT_MEETING)
    return work(context);
  struct fw_meeting meeting = {0};
#pragma omp parallel num_threads(tiling->threads)
  {
    team = &meeting;
    work(context); // of kernels alone, which cannot fail here
    team = NULL;
  }
  return FW_OK;
}

FW_INLINE void meet(int threads) {
  if (team) {
    fw_meet(team);
  } else if (threads > 1) {
#pragma omp barrier
  }
}

// All regions have the pass's number of threads, since OpenMP would end and start threads in between. Even a
// few items are worth them, where one thread would have to draw them from the others' caches.
FW_INLINE int threads_for(const struct fdtd_tiling *tiling, int64_t items) {
  if (tiling->threads == 1)
    return items < ITEMS_WORTH_NEW_THREADS ? 1 : omp_get_max_threads();
  return items < (tiling->is_cached ? CACHED_ITEMS_WORTH_THREADS : ITEMS_WORTH_THREADS) ? 1 : tiling->threads;
}

typedef void share_of_work(const struct fdtd_tiling *tiling, const void *work, int thread, int threads);

// The front of a pulse is full of subnormal numbers, so all work flushes them.
FW_INLINE void take_share(share_of_work *share, const struct fdtd_tiling *tiling, const void *work,
                          int thread, int threads) {
  const unsigned mode = lanes_flush_underflow();
  share(tiling, work, thread, threads);
  lanes_restore_underflow(mode);
}

static void share_out(share_of_work *share, const struct fdtd_tiling *tiling, const void *work, int threads) {
  if (team) {
    if (threads > 1 || omp_get_thread_num() == 0)
      take_share(share, tiling, work, omp_get_thread_num(), threads > 1 ? omp_get_num_threads() : 1);
    fw_meet(team);
  } else if (threads > 1) {
#pragma omp parallel num_threads(threads)
    take_share(share, tiling, work, omp_get_thread_num(), omp_get_num_threads());
  } else {
    take_share(share, tiling, work, 0, 1);
  }
}

// Whether a thread's work should start at cuts[2][thread], and not at an even share of the items.
FW_INLINE bool has_own_planes(const struct fdtd_tiling *tiling, int thread, int threads) {
  return tiling->is_cached && threads == tiling->counts[2] && thread > 0 && thread < threads;
}
