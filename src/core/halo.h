// Exchanges stretches of device memory with other ranks while the device goes on with other work. On a GPU
// the bytes travel through pinned buffers, so MPI need not know CUDA. A solver whose faces are neither
// contiguous nor evenly spaced rows packs them into a buffer of its own, and exchanges that.
#pragma once

#include "core/device.h"

// A send meets the receive that has the same tag on `peer`, which may be this rank. Both have the same shape.
struct fw_halo_piece {
  int peer, tag;
  size_t offset, bytes; // in the memory that each exchange is given
  size_t rows, stride;  // where there are several such stretches, which then travel as one message
};

// Start zeroed, and add to it with FW_APPEND.
struct fw_halo_plan {
  struct fw_halo_piece *sends, *receives;
  int64_t send_count, receive_count;
};

struct fw_halo;

// Not collective. The halo ends with the device's arena.
fw_status fw_halo_create(const struct fw_device *device, const struct fw_halo_plan *plan,
                         struct fw_halo **created);

// Sends what the work now on `stream` leaves in `memory`. Work that is put there before fw_halo_finish
// overlaps the exchange: it may read the pieces that are sent, and must leave those received alone.
fw_status fw_halo_start(struct fw_halo *halo, struct fw_stream *stream, void *memory);

// Work put on `stream` from now on sees the received pieces. Waiting for other ranks counts as FW_EXCHANGE.
fw_status fw_halo_finish(struct fw_halo *halo, struct fw_stream *stream);
