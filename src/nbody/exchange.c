// With at most 2^24 bodies, every count and offset in bytes fits MPI's int.
#include "nbody/exchange.h"

#include "core/ranks.h"
#include "core/timers.h"
#include "nbody/exact_sums.h"

#include <mpi.h>
#include <string.h>

// Calls MPI on the exchange's clock.
#define EXCHANGE(call)                                                                                       \
  do {                                                                                                       \
    const enum fw_phase phase_ = fw_enter_phase(FW_EXCHANGE);                                                \
    FW_MPI_TRY(call);                                                                                        \
    fw_enter_phase(phase_);                                                                                  \
  } while (0)

struct pieces {
  int *counts, *offsets;
};

// Each rank's block in whole groups, with `each` items to a body.
static struct pieces list_blocks(struct fw_arena *arena, const struct nbody_system *system, size_t each) {
  const struct pieces pieces = {FW_NEW(arena, int, system->owners), FW_NEW(arena, int, system->owners)};
  for (int rank = 0; rank < system->owners; rank++) {
    const struct fw_slab block = nbody_block_of(system, rank);
    pieces.offsets[rank] = (int)(fw_round_up(block.first, NBODY_GROUP) * (int64_t)each);
    pieces.counts[rank] = (int)(fw_round_up(block.count, NBODY_GROUP) * (int64_t)each);
  }
  return pieces;
}

fw_status nbody_share_during(const struct nbody_system *system, void *device, void *host, size_t body_bytes,
                             nbody_own_work *work, void *context) {
  const size_t all_bytes = (size_t)fw_round_up(system->count, NBODY_GROUP) * body_bytes;
  if (system->owners == 1) {
    FW_TRY(nbody_fetch(system, host, device, all_bytes));
    return work(context);
  }
  FW_LOCAL_ARENA(arena);
  const struct pieces blocks = list_blocks(&arena, system, body_bytes);
  const int offset = blocks.offsets[fw_rank()];
  FW_TRY(
      nbody_fetch(system, (char *)host + offset, (char *)device + offset, (size_t)blocks.counts[fw_rank()]));
  MPI_Request request = MPI_REQUEST_NULL;
  EXCHANGE(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, host, blocks.counts, blocks.offsets, MPI_BYTE,
                           MPI_COMM_WORLD, &request));
  const fw_status status = work(context);
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Iallgatherv
  EXCHANGE(MPI_Wait(&request, MPI_STATUS_IGNORE));
  FW_TRY(status);
  return nbody_send(system, device, host, all_bytes);
}

static fw_status do_nothing(void *context) {
  return FW_OK;
}

fw_status nbody_share(const struct nbody_system *system, void *device, void *host, size_t body_bytes) {
  return nbody_share_during(system, device, host, body_bytes, do_nothing, NULL);
}

fw_status nbody_collect_sums(const struct nbody_system *system) {
  FW_LOCAL_ARENA(arena);
  const struct pieces blocks = list_blocks(&arena, system, 3 * NBODY_LEVELS);
  double *device = system->device.sums, *host = system->host.sums;
  const size_t first = (size_t)blocks.offsets[fw_rank()], count = (size_t)blocks.counts[fw_rank()];
  const size_t all = 3 * NBODY_LEVELS * (size_t)system->padded;
  FW_TRY(nbody_fetch(system, host, device, all * sizeof *host));
  // The sums are exact, so MPI may add them in any order. They arrive at the front, and the first block is
  // the longest, so no other overlaps them there.
  EXCHANGE(MPI_Reduce_scatter(MPI_IN_PLACE, host, blocks.counts, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  FW_TRY(nbody_send(system, device + first, host, count * sizeof *host));
  FW_TRY(fw_stream_clear(system->stream, device, first * sizeof *host));
  return fw_stream_clear(system->stream, device + first + count, (all - first - count) * sizeof *host);
}

fw_status nbody_gather_reports(const struct nbody_report *own, int own_count, struct nbody_report *all,
                               int32_t *count) {
  FW_LOCAL_ARENA(arena);
  struct nbody_report *gathered = NULL;
  int64_t total = 0;
  const enum fw_phase phase = fw_enter_phase(FW_EXCHANGE);
  FW_TRY(fw_gather_lists(&arena, own, own_count, sizeof *own, (void *)&gathered, &total));
  fw_enter_phase(phase);
  *count = (int32_t)total;
  memcpy(all, gathered, (size_t)total * sizeof *own);
  return FW_OK;
}
