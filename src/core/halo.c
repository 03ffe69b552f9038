#include "core/halo.h"

#include "core/counts.h"
#include "core/ranks.h"
#include "core/timers.h"

#include <mpi.h>

enum { MOST_MESSAGE_BYTES = 1 << 30 }; // MPI counts are ints

struct message {
  struct fw_halo_piece piece;
  char *staging; // NULL where MPI reaches the memory itself
};

struct messages {
  struct message *list;
  int64_t count;
};

struct own_copy {
  size_t to, from, bytes;
};

struct fw_halo {
  struct messages sends, receives;
  struct own_copy *copies;
  int64_t copy_count;
  MPI_Request *requests; // of the receives, then of the sends
  struct fw_stream *side;
  bool is_staged;
  char *memory; // of the exchange under way
};

// The parts of a long piece share its tag: MPI keeps them in order.
static fw_status add_messages(const struct fw_device *device, const struct fw_halo_piece *pieces,
                              int64_t count, struct messages *messages) {
  for (const struct fw_halo_piece *piece = pieces; piece < pieces + count; piece++)
    for (size_t done = 0; piece->peer != fw_rank() && done < piece->bytes; done += MOST_MESSAGE_BYTES) {
      struct message *message = FW_APPEND(device->arena, messages->list, messages->count);
      message->piece = *piece;
      message->piece.offset += done;
      message->piece.bytes = (size_t)fw_min((int64_t)(piece->bytes - done), MOST_MESSAGE_BYTES);
      if (device->is_gpu)
        FW_TRY(fw_staging_allocate(device, &message->staging, message->piece.bytes));
    }
  return FW_OK;
}

static fw_status add_own_copy(struct fw_arena *arena, const struct fw_halo_plan *plan,
                              const struct fw_halo_piece *receive, struct fw_halo *halo) {
  for (const struct fw_halo_piece *send = plan->sends; send < plan->sends + plan->send_count; send++)
    if (send->peer == receive->peer && send->tag == receive->tag && send->bytes == receive->bytes) {
      *FW_APPEND(arena, halo->copies, halo->copy_count) =
          (struct own_copy){receive->offset, send->offset, send->bytes};
      return FW_OK;
    }
  return fw_fail("halo piece %d has no send of its size", receive->tag);
}

fw_status fw_halo_create(const struct fw_device *device, const struct fw_halo_plan *plan,
                         struct fw_halo **created) {
  struct fw_halo *halo = *created = FW_NEW(device->arena, struct fw_halo, 1);
  halo->is_staged = device->is_gpu;
  FW_TRY(add_messages(device, plan->sends, plan->send_count, &halo->sends));
  FW_TRY(add_messages(device, plan->receives, plan->receive_count, &halo->receives));
  for (int64_t i = 0; i < plan->receive_count; i++)
    if (plan->receives[i].peer == fw_rank())
      FW_TRY(add_own_copy(device->arena, plan, &plan->receives[i], halo));
  halo->requests = FW_NEW(device->arena, MPI_Request, halo->sends.count + halo->receives.count);
  return fw_stream_create(device, &halo->side);
}

static char *place_of(const struct fw_halo *halo, const struct message *message) {
  return message->staging ? message->staging : halo->memory + message->piece.offset;
}

static fw_status post_sends(struct fw_halo *halo) {
  for (int64_t i = 0; i < halo->sends.count; i++) {
    const struct message *send = &halo->sends.list[i];
    FW_MPI_TRY(MPI_Isend(place_of(halo, send), (int)send->piece.bytes, MPI_BYTE, send->piece.peer,
                         send->piece.tag, MPI_COMM_WORLD, &halo->requests[halo->receives.count + i]));
  }
  return FW_OK;
}

fw_status fw_halo_start(struct fw_halo *halo, struct fw_stream *stream, void *memory) {
  halo->memory = memory;
  FW_TRY(fw_stream_wait(halo->side)); // until the last exchange has left the staging buffers
  for (int64_t i = 0; i < halo->receives.count; i++) {
    const struct message *receive = &halo->receives.list[i];
    FW_MPI_TRY(MPI_Irecv(place_of(halo, receive), (int)receive->piece.bytes, MPI_BYTE, receive->piece.peer,
                         receive->piece.tag, MPI_COMM_WORLD, &halo->requests[i]));
  }
  FW_TRY(fw_stream_follow(halo->side, stream));
  for (int64_t i = 0; halo->is_staged && i < halo->sends.count; i++) {
    const struct message *send = &halo->sends.list[i];
    FW_TRY(fw_stream_copy(halo->side, send->staging, halo->memory + send->piece.offset, send->piece.bytes));
  }
  for (int64_t i = 0; i < halo->copy_count; i++) {
    const struct own_copy *copy = &halo->copies[i];
    FW_TRY(fw_stream_copy(halo->side, halo->memory + copy->to, halo->memory + copy->from, copy->bytes));
  }
  return halo->is_staged ? FW_OK : post_sends(halo);
}

static fw_status complete_messages(struct fw_halo *halo) {
  if (halo->is_staged)
    FW_TRY(post_sends(halo));
  FW_MPI_TRY(
      MPI_Waitall((int)(halo->sends.count + halo->receives.count), halo->requests, MPI_STATUSES_IGNORE));
  return FW_OK;
}

fw_status fw_halo_finish(struct fw_halo *halo, struct fw_stream *stream) {
  if (halo->sends.count + halo->receives.count > 0) {
    FW_TRY(fw_stream_wait(halo->side));
    const enum fw_phase phase = fw_enter_phase(FW_EXCHANGE);
    const fw_status status = complete_messages(halo);
    fw_enter_phase(phase);
    FW_TRY(status);
  }
  for (int64_t i = 0; halo->is_staged && i < halo->receives.count; i++) {
    const struct message *receive = &halo->receives.list[i];
    FW_TRY(fw_stream_copy(halo->side, halo->memory + receive->piece.offset, receive->staging,
                          receive->piece.bytes));
  }
  return fw_stream_follow(stream, halo->side);
}
