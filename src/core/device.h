// The GPU, or the cores, that a rank computes on: its memory and its streams.
#pragma once

#include "core/arena.h"
#include "core/variants.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum fw_device_choice { FW_ANY_DEVICE, FW_CPU_DEVICE, FW_GPU_DEVICE };

struct fw_device {
  const struct fw_backend *backend;
  struct fw_arena *arena; // owns all that is allocated on the device
  bool is_gpu;
  enum fw_instructions instructions;
  int index;     // among the GPUs that this rank sees
  int sharers;   // ranks that draw on the same memory
  char uuid[16]; // of a GPU
  int multiprocessors;
  double free_bytes;
  char name[320];
};

enum fw_mark { FW_START_MARK, FW_END_MARK };

// Work put on a stream runs in order: on a GPU after the call has returned, on the CPU before.
struct fw_stream {
  const struct fw_backend *backend;
  void *queue; // a cudaStream_t
  void *handover, *marks[2];
  double host_marks[2];
};

// Collective: all ranks get the same kind of device. FIELDWORK_CPU overrides the CPU's instruction set.
fw_status fw_device_open(struct fw_device *device, struct fw_arena *arena, enum fw_device_choice choice);

// Waits for all streams, and reports a kernel that failed.
fw_status fw_device_wait(const struct fw_device *device);

// Host memory that the ranks of this host could still take, within any limit of their control group.
double fw_free_host_bytes(void);

// This rank's share of that, within its own `ulimit -d` and `ulimit -v`.
double fw_host_bytes_of_rank(void);

// Each takes the address of a pointer. Device memory is zeroed and aligned to 256 bytes.
fw_status fw_device_allocate(const struct fw_device *device, void *pointer, size_t bytes);
fw_status fw_device_upload(const struct fw_device *device, void *pointer, const void *host, size_t bytes);
fw_status fw_staging_allocate(const struct fw_device *device, void *pointer,
                              size_t bytes); // pinned, on the host

fw_status fw_stream_create(const struct fw_device *device, struct fw_stream **stream);
fw_status fw_stream_copy(struct fw_stream *stream, void *to, const void *from, size_t bytes); // any direction
fw_status fw_stream_copy_rows(struct fw_stream *stream, void *to, size_t to_stride, const void *from,
                              size_t from_stride, size_t row_bytes, size_t rows);
fw_status fw_stream_clear(struct fw_stream *stream, void *memory, size_t bytes);

// What is put on `stream` from now on waits for what is on `leader` now.
fw_status fw_stream_follow(struct fw_stream *stream, struct fw_stream *leader);
fw_status fw_stream_wait(struct fw_stream *stream);

// The device's time between the two marks; waits for the second.
fw_status fw_stream_mark(struct fw_stream *stream, enum fw_mark mark);
fw_status fw_stream_seconds(struct fw_stream *stream, double *seconds);

// Puts work on a stream: launches, copies, clears, and other streams that follow it and are followed again.
// It must not wait, mark, allocate, or change anything on the host, and does the same at every call.
typedef fw_status fw_stream_work(void *context);

// Work that is put on its stream again at the cost of one launch: a CUDA graph, or on the CPU a call.
struct fw_recording {
  struct fw_stream *stream;
  fw_stream_work *work;
  void *context; // must last as long as the recording
  void *graph;   // a cudaGraphExec_t
};

// Recording runs nothing. Kernel arguments are fixed by it, so keep what changes in device memory.
fw_status fw_stream_record(const struct fw_device *device, struct fw_stream *stream, fw_stream_work *work,
                           void *context, struct fw_recording **recording);
fw_status fw_replay(const struct fw_recording *recording);

#ifdef __cplusplus
}
#endif
