#include "core/device.h"

#include "core/backend.h"
#include "core/ranks.h"

#include <string.h>

static fw_status choose_gpu(struct fw_device *device, enum fw_device_choice choice) {
  const struct fw_backend *backend = NULL;
  const char *absence = "";
  int count = 0;
  FW_TRY(fw_find_gpus(&backend, &count, &absence));
  if (count == 0)
    return choice == FW_GPU_DEVICE ? fw_refuse("--device gpu: %s; use --device cpu", absence) : FW_OK;
  device->backend = backend;
  device->is_gpu = true;
  // Right whether Slurm shows a task its own GPU or all of the node's.
  device->index = fw_rank_on_host() % count;
  return FW_OK;
}

// Their numbers do not tell: Slurm may show each task its own GPU as number 0.
static fw_status count_gpu_sharers(struct fw_device *device) {
  FW_LOCAL_ARENA(arena);
  char(*uuids)[sizeof device->uuid] = NULL;
  int64_t ranks = 0;
  FW_TRY(fw_gather_lists(&arena, device->uuid, 1, sizeof device->uuid, &uuids, &ranks));
  device->sharers = 0;
  for (int64_t rank = 0; rank < ranks; rank++)
    device->sharers += memcmp(uuids[rank], device->uuid, sizeof device->uuid) == 0;
  return FW_OK;
}

fw_status fw_device_open(struct fw_device *device, struct fw_arena *arena, enum fw_device_choice choice) {
  *device = (struct fw_device){.backend = &fw_cpu_backend, .arena = arena, .sharers = fw_ranks_on_host()};
  if (choice != FW_CPU_DEVICE)
    FW_TRY(fw_agree(choose_gpu(device, choice)));
  double gpus = device->is_gpu;
  FW_TRY(fw_sum_over_ranks(&gpus, 1));
  if (gpus > 0 && gpus < fw_ranks())
    return fw_refuse("only %.0f of %d ranks see a GPU; give each one, or use --device cpu", gpus, fw_ranks());
  FW_TRY(fw_agree(device->backend->start(device)));
  return device->is_gpu ? count_gpu_sharers(device) : FW_OK;
}

fw_status fw_device_wait(const struct fw_device *device) {
  return device->backend->wait_for_device();
}

static fw_status own(const struct fw_device *device, void *pointer, size_t bytes,
                     fw_status (*allocate)(size_t, void **), void (*release)(void *)) {
  void *memory = NULL;
  FW_TRY(allocate(bytes ? bytes : 1, &memory));
  fw_arena_adopt(device->arena, memory, release);
  memcpy(pointer, &memory, sizeof memory);
  return FW_OK;
}

fw_status fw_device_allocate(const struct fw_device *device, void *pointer, size_t bytes) {
  return own(device, pointer, bytes, device->backend->allocate, device->backend->release);
}

fw_status fw_staging_allocate(const struct fw_device *device, void *pointer, size_t bytes) {
  return own(device, pointer, bytes, device->backend->allocate_staging, device->backend->release_staging);
}

fw_status fw_device_upload(const struct fw_device *device, void *pointer, const void *host, size_t bytes) {
  FW_TRY(fw_device_allocate(device, pointer, bytes));
  void *memory = NULL;
  memcpy(&memory, pointer, sizeof memory);
  struct fw_stream default_stream = {.backend = device->backend};
  FW_TRY(fw_stream_copy(&default_stream, memory, host, bytes));
  return fw_stream_wait(&default_stream);
}

fw_status fw_stream_create(const struct fw_device *device, struct fw_stream **stream) {
  *stream = FW_NEW(device->arena, struct fw_stream, 1);
  (*stream)->backend = device->backend;
  FW_TRY(device->backend->create_stream(*stream));
  fw_arena_adopt(device->arena, *stream, device->backend->release_stream);
  return FW_OK;
}

fw_status fw_stream_copy(struct fw_stream *stream, void *to, const void *from, size_t bytes) {
  return bytes ? stream->backend->copy(stream, to, from, bytes) : FW_OK;
}

fw_status fw_stream_copy_rows(struct fw_stream *stream, void *to, size_t to_stride, const void *from,
                              size_t from_stride, size_t row_bytes, size_t rows) {
  return row_bytes && rows
             ? stream->backend->copy_rows(stream, to, to_stride, from, from_stride, row_bytes, rows)
             : FW_OK;
}

fw_status fw_stream_clear(struct fw_stream *stream, void *memory, size_t bytes) {
  return bytes ? stream->backend->clear(stream, memory, bytes) : FW_OK;
}

fw_status fw_stream_follow(struct fw_stream *stream, struct fw_stream *leader) {
  return stream->backend->follow(stream, leader);
}

fw_status fw_stream_wait(struct fw_stream *stream) {
  return stream->backend->wait(stream);
}

fw_status fw_stream_mark(struct fw_stream *stream, enum fw_mark mark) {
  return stream->backend->set_mark(stream, mark);
}

fw_status fw_stream_seconds(struct fw_stream *stream, double *seconds) {
  return stream->backend->time_marks(stream, seconds);
}

fw_status fw_stream_record(const struct fw_device *device, struct fw_stream *stream, fw_stream_work *work,
                           void *context, struct fw_recording **recording) {
  *recording = FW_NEW(device->arena, struct fw_recording, 1);
  **recording = (struct fw_recording){.stream = stream, .work = work, .context = context};
  FW_TRY(device->backend->record(*recording));
  fw_arena_adopt(device->arena, *recording, device->backend->release_recording);
  return FW_OK;
}

fw_status fw_replay(const struct fw_recording *recording) {
  return recording->stream->backend->replay(recording);
}
