#include "core/halo.h"

#include "core/counts.h"
#include "core/ranks.h"
#include "core/timers.h"

#include <mpi.h>

enum { MOST_MESSAGE_BYTES = 1 << 30 }; // MPI counts are ints

struct message {
  struct fw_halo_piece piece;
  char *staging;     // NULL where MPI reaches the memory itself
  MPI_Datatype type; // MPI_BYTE, or all the rows that MPI gathers there
};

struct messages {
  struct message *list;
  int64_t count;
};

struct own_copy {
  struct fw_halo_piece to, from;
};

struct fw_halo {
  struct messages sends, receives;
  struct own_copy *copies;
  int64_t copy_count;
  MPI_Request *requests; // of the receives, then of the sends
  struct fw_stream *side;
  bool is_gpu;
  char *memory; // of the exchange under way
};

static size_t rows_of(const struct fw_halo_piece *piece) {
  return piece->rows ? piece->rows : 1;
}

static void release_type(void *type) {
  MPI_Type_free(type);
}

static fw_status describe_rows(struct fw_arena *arena, struct message *message) {
  const struct fw_halo_piece *piece = &message->piece;
  MPI_Datatype *type = fw_allocate(arena, 1, sizeof(MPI_Datatype));
  FW_MPI_TRY(
      MPI_Type_create_hvector((int)piece->rows, (int)piece->bytes, (MPI_Aint)piece->stride, MPI_BYTE, type));
  fw_arena_adopt(arena, type, release_type);
  FW_MPI_TRY(MPI_Type_commit(type));
  message->type = *type;
  return FW_OK;
}

// The parts of a long piece share its tag: MPI keeps them in order.
static fw_status add_parts(const struct fw_device *device, const struct fw_halo_piece *piece,
                           struct messages *messages) {
  const size_t most_rows = (size_t)fw_max(MOST_MESSAGE_BYTES / fw_max((int64_t)piece->bytes, 1), 1);
  for (size_t row = 0; row < rows_of(piece); row += most_rows)
    for (size_t done = 0; done < piece->bytes; done += MOST_MESSAGE_BYTES) {
      struct message *message = FW_APPEND(device->arena, messages->list, messages->count);
      struct fw_halo_piece *part = &message->piece;
      *part = *piece;
      part->offset += row * piece->stride + done;
      part->bytes = (size_t)fw_min((int64_t)(piece->bytes - done), MOST_MESSAGE_BYTES);
      part->rows = (size_t)fw_min((int64_t)(rows_of(piece) - row), (int64_t)most_rows);
      message->type = MPI_BYTE;
      if (device->is_gpu)
        FW_TRY(fw_staging_allocate(device, &message->staging, part->rows * part->bytes));
      else if (part->rows > 1)
        FW_TRY(describe_rows(device->arena, message));
    }
  return FW_OK;
}

static fw_status add_messages(const struct fw_device *device, const struct fw_halo_piece *pieces,
                              int64_t count, struct messages *messages) {
  for (const struct fw_halo_piece *piece = pieces; piece < pieces + count; piece++)
    if (piece->peer != fw_rank())
      FW_TRY(add_parts(device, piece, messages));
  return FW_OK;
}

static fw_status add_own_copy(struct fw_arena *arena, const struct fw_halo_plan *plan,
                              const struct fw_halo_piece *receive, struct fw_halo *halo) {
  for (const struct fw_halo_piece *send = plan->sends; send < plan->sends + plan->send_count; send++)
    if (send->peer == receive->peer && send->tag == receive->tag && send->bytes == receive->bytes &&
        rows_of(send) == rows_of(receive)) {
      *FW_APPEND(arena, halo->copies, halo->copy_count) = (struct own_copy){*receive, *send};
      return FW_OK;
    }
  return fw_fail("halo piece %d has no send of its size", receive->tag);
}

fw_status fw_halo_create(const struct fw_device *device, const struct fw_halo_plan *plan,
                         struct fw_halo **created) {
  struct fw_halo *halo = *created = FW_NEW(device->arena, struct fw_halo, 1);
  halo->is_gpu = device->is_gpu;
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

static int length_of(const struct message *message) {
  return message->type != MPI_BYTE ? 1 : (int)(message->piece.rows * message->piece.bytes);
}

// A lone row has no strides.
static fw_status copy_rows(struct fw_halo *halo, char *to, size_t to_stride, const char *from,
                           size_t from_stride, const struct fw_halo_piece *shape) {
  return shape->rows > 1
             ? fw_stream_copy_rows(halo->side, to, to_stride, from, from_stride, shape->bytes, shape->rows)
             : fw_stream_copy(halo->side, to, from, shape->bytes);
}

static fw_status post_sends(struct fw_halo *halo) {
  for (int64_t i = 0; i < halo->sends.count; i++) {
    const struct message *send = &halo->sends.list[i];
    FW_MPI_TRY(MPI_Isend(place_of(halo, send), length_of(send), send->type, send->piece.peer, send->piece.tag,
                         MPI_COMM_WORLD, &halo->requests[halo->receives.count + i]));
  }
  return FW_OK;
}

fw_status fw_halo_start(struct fw_halo *halo, struct fw_stream *stream, void *memory) {
  halo->memory = memory;
  FW_TRY(fw_stream_wait(halo->side)); // until the last exchange has left the staging buffers
  for (int64_t i = 0; i < halo->receives.count; i++) {
    const struct message *receive = &halo->receives.list[i];
    FW_MPI_TRY(MPI_Irecv(place_of(halo, receive), length_of(receive), receive->type, receive->piece.peer,
                         receive->piece.tag, MPI_COMM_WORLD, &halo->requests[i]));
  }
  FW_TRY(fw_stream_follow(halo->side, stream));
  for (int64_t i = 0; i < halo->sends.count; i++) {
    const struct message *send = &halo->sends.list[i];
    if (send->staging)
      FW_TRY(copy_rows(halo, send->staging, send->piece.bytes, halo->memory + send->piece.offset,
                       send->piece.stride, &send->piece));
  }
  for (int64_t i = 0; i < halo->copy_count; i++) {
    const struct fw_halo_piece *to = &halo->copies[i].to, *from = &halo->copies[i].from;
    FW_TRY(copy_rows(halo, halo->memory + to->offset, to->stride, halo->memory + from->offset, from->stride,
                     to));
  }
  return halo->is_gpu ? FW_OK : post_sends(halo);
}

static fw_status complete_messages(struct fw_halo *halo) {
  if (halo->is_gpu)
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
  for (int64_t i = 0; i < halo->receives.count; i++) {
    const struct message *receive = &halo->receives.list[i];
    if (receive->staging)
      FW_TRY(copy_rows(halo, halo->memory + receive->piece.offset, receive->piece.stride, receive->staging,
                       receive->piece.bytes, &receive->piece));
  }
  return fw_stream_follow(stream, halo->side);
}
