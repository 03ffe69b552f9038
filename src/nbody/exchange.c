// With at most 2^24 bodies, every count and offset in bytes fits MPI's int.
#include "nbody/exchange.h"

#include "core/ranks.h"
#include "core/timers.h"
#include "nbody/exact_sums.h"

#include <mpi.h>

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

static struct pieces list_pieces(struct fw_arena *arena, int owners, const struct fw_slab *shares,
                                 size_t each) {
  int *numbers = FW_NEW(arena, int, 2 * owners);
  const struct pieces pieces = {numbers, numbers + owners};
  for (int rank = 0; rank < owners; rank++) {
    pieces.offsets[rank] = (int)(shares[rank].first * (int64_t)each);
    pieces.counts[rank] = (int)(shares[rank].count * (int64_t)each);
  }
  return pieces;
}

static size_t count_items(const struct nbody_system *system, const struct fw_slab *shares) {
  return (size_t)(shares[system->owners - 1].first + shares[system->owners - 1].count);
}

fw_status nbody_gather_during(const struct nbody_system *system, const struct fw_slab *shares, void *device,
                              void *host, size_t item_bytes, nbody_own_work *work, void *context) {
  FW_LOCAL_ARENA(arena);
  const struct pieces pieces = list_pieces(&arena, system->owners, shares, item_bytes);
  const int offset = pieces.offsets[fw_rank()];
  FW_TRY(
      nbody_fetch(system, (char *)host + offset, (char *)device + offset, (size_t)pieces.counts[fw_rank()]));
  MPI_Request request = MPI_REQUEST_NULL;
  EXCHANGE(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, host, pieces.counts, pieces.offsets, MPI_BYTE,
                           MPI_COMM_WORLD, &request));
  const fw_status status = work(context);
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Iallgatherv
  EXCHANGE(MPI_Wait(&request, MPI_STATUS_IGNORE));
  FW_TRY(status);
  return nbody_send(system, device, host, count_items(system, shares) * item_bytes);
}

static fw_status do_nothing(void *context) {
  return FW_OK;
}

fw_status nbody_share(const struct nbody_system *system, void *device, void *host, size_t body_bytes) {
  if (system->owners == 1)
    return nbody_fetch(system, host, device, count_items(system, system->blocks) * body_bytes);
  FW_TRY(nbody_gather_during(system, system->blocks, device, host, body_bytes, do_nothing, NULL));
  return fw_stream_wait(system->stream);
}

fw_status nbody_collect_sums(const struct nbody_system *system, const struct fw_slab *shares, int components,
                             int64_t place) {
  FW_LOCAL_ARENA(arena);
  const size_t each = NBODY_LEVELS * (size_t)components, all = count_items(system, shares) * each;
  const struct pieces pieces = list_pieces(&arena, system->owners, shares, each);
  double *device = system->device.sums, *host = system->host.sums;
  const size_t first = (size_t)place * each, count = (size_t)pieces.counts[fw_rank()];
  FW_TRY(nbody_fetch(system, host, device, all * sizeof *host));
  // The sums are exact, so MPI may add them in any order. They arrive at the front.
  EXCHANGE(MPI_Reduce_scatter(MPI_IN_PLACE, host, pieces.counts, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  FW_TRY(nbody_send(system, device + first, host, count * sizeof *host));
  FW_TRY(fw_stream_clear(system->stream, device, first * sizeof *host));
  return fw_stream_clear(system->stream, device + first + count, (all - first - count) * sizeof *host);
}

fw_status nbody_gather_notes(void *all, int bytes_each) {
  EXCHANGE(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, bytes_each, MPI_BYTE, MPI_COMM_WORLD));
  return FW_OK;
}
