// The CPU as a device: calls run at once, so streams have nothing to wait for.
#include "core/backend.h"
#include "core/counts.h"
#include "core/log.h"
#include "core/timers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const instruction_names[] = {"baseline", "avx2", "avx512"};

static bool can_run(enum fw_instructions instructions) {
  // FW_BUILT_INSTRUCTIONS is the build's list of names.
  if (!strstr(FW_BUILT_INSTRUCTIONS, instruction_names[instructions]))
    return false;
#ifdef __x86_64__
  if (instructions == FW_AVX512)
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512bw");
  if (instructions == FW_AVX2)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#endif
  return true;
}

static fw_status start(struct fw_device *device) {
  const char *forced = getenv("FIELDWORK_CPU");
  if (forced && !*forced)
    forced = NULL;
  for (int set = FW_AVX512; set >= FW_BASELINE; set--) {
    if (!can_run(set) || (forced && strcmp(forced, instruction_names[set]) != 0))
      continue;
    device->instructions = set;
    device->free_bytes = fw_free_host_bytes();
    snprintf(device->name, sizeof device->name, "CPU (%s)", instruction_names[set]);
    return FW_OK;
  }
  return fw_refuse("FIELDWORK_CPU=%s: not an instruction set that this processor runs; the build has %s",
                   forced ? forced : "", FW_BUILT_INSTRUCTIONS);
}

static fw_status allocate(size_t bytes, void **memory) {
  const size_t huge_page = FW_HUGE_PAGE, alignment = bytes >= 2 * huge_page ? huge_page : 256;
  if (posix_memalign(memory, alignment, bytes) != 0)
    return fw_fail("out of host memory: %s more was needed", fw_bytes_label((double)bytes).text);
  fw_ask_for_huge_pages(*memory, bytes);
  // By the threads that will use it, so that its pages lie near them.
#pragma omp parallel for if (bytes > huge_page)
  for (size_t start = 0; start < bytes; start += huge_page)
    memset((char *)*memory + start, 0, (size_t)fw_min((int64_t)huge_page, (int64_t)(bytes - start)));
  return FW_OK;
}

static fw_status copy(struct fw_stream *stream, void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return FW_OK;
}

static fw_status copy_rows(struct fw_stream *stream, void *to, size_t to_stride, const void *from,
                           size_t from_stride, size_t row_bytes, size_t rows) {
  for (size_t row = 0; row < rows; row++)
    memcpy((char *)to + row * to_stride, (const char *)from + row * from_stride, row_bytes);
  return FW_OK;
}

static fw_status clear(struct fw_stream *stream, void *memory, size_t bytes) {
  memset(memory, 0, bytes);
  return FW_OK;
}

static fw_status set_mark(struct fw_stream *stream, enum fw_mark mark) {
  stream->host_marks[mark] = fw_now();
  return FW_OK;
}

static fw_status time_marks(struct fw_stream *stream, double *seconds) {
  *seconds = stream->host_marks[FW_END_MARK] - stream->host_marks[FW_START_MARK];
  return FW_OK;
}

static fw_status device_is_idle(void) {
  return FW_OK;
}

static fw_status stream_is_ready(struct fw_stream *stream) {
  return FW_OK;
}

static fw_status leader_is_done(struct fw_stream *stream, struct fw_stream *leader) {
  return FW_OK;
}

static fw_status record_nothing(struct fw_recording *recording) {
  return FW_OK;
}

static fw_status work_again(const struct fw_recording *recording) {
  return recording->work(recording->context);
}

static void release_nothing(void *resource) {}

const struct fw_backend fw_cpu_backend = {
    .start = start,
    .wait_for_device = device_is_idle,
    .allocate = allocate,
    .release = free,
    .allocate_staging = allocate,
    .release_staging = free,
    .create_stream = stream_is_ready,
    .release_stream = release_nothing,
    .copy = copy,
    .copy_rows = copy_rows,
    .clear = clear,
    .follow = leader_is_done,
    .wait = stream_is_ready,
    .set_mark = set_mark,
    .time_marks = time_marks,
    .record = record_nothing,
    .release_recording = release_nothing,
    .replay = work_again,
};
