#include "tests/unit/unit.h"

enum { CELLS = 4 };

struct shift {
  struct fw_stream *stream, *side;
  int32_t *cells, *spare;
};

// Moves the cells up by one, by way of a second stream.
static fw_status shift_up(void *context) {
  const struct shift *shift = context;
  const size_t bytes = (CELLS - 1) * sizeof(int32_t);
  FW_TRY(fw_stream_copy(shift->stream, shift->spare, shift->cells, bytes));
  FW_TRY(fw_stream_follow(shift->side, shift->stream));
  FW_TRY(fw_stream_copy(shift->side, shift->cells + 1, shift->spare, bytes));
  FW_TRY(fw_stream_clear(shift->stream, shift->cells, sizeof(int32_t)));
  return fw_stream_follow(shift->stream, shift->side);
}

TEST(a_recording_runs_once_for_each_replay_and_not_before) {
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    int32_t cells[CELLS] = {1, 2, 3, 4};
    struct shift shift;
    struct fw_recording *recording = NULL;
    assert_ok(fw_stream_create(&devices[i], &shift.stream));
    assert_ok(fw_stream_create(&devices[i], &shift.side));
    assert_ok(fw_device_upload(&devices[i], &shift.cells, cells, sizeof cells));
    assert_ok(fw_device_allocate(&devices[i], &shift.spare, sizeof cells));
    assert_ok(fw_stream_record(&devices[i], shift.stream, shift_up, &shift, &recording));
    assert_ok(fw_replay(recording));
    assert_ok(fw_replay(recording));
    assert_ok(fw_stream_copy(shift.stream, cells, shift.cells, sizeof cells));
    assert_ok(fw_stream_wait(shift.stream));
    assert_memory_equal(cells, ((int32_t[]){0, 0, 1, 2}), sizeof cells);
  }
}
