// On one rank. The exchange between ranks is tested through the solvers, whose answers must not depend on it.
#include "unit.h"

#include "core/halo.h"

TEST(a_halo_wraps_a_ring_onto_itself) {
  struct fw_device devices[FW_CUDA + 1];
  const int device_count = open_all_devices(arena, devices);
  struct fw_halo_piece sends[] = {{0, 7, 2, 2}, {0, 8, 5, 2}}, receives[] = {{0, 8, 0, 2}, {0, 7, 7, 2}};
  for (int i = 0; i < device_count; i++) {
    char text[] = "..abcde..", *memory = NULL;
    struct fw_stream *stream = NULL;
    struct fw_halo *halo = NULL;
    assert_ok(fw_stream_create(&devices[i], &stream));
    assert_ok(fw_device_upload(&devices[i], &memory, text, sizeof text));
    assert_ok(fw_halo_create(&devices[i], &(struct fw_halo_plan){sends, receives, 2, 2}, &halo));
    assert_ok(fw_halo_start(halo, stream, memory));
    assert_ok(fw_halo_finish(halo, stream));
    assert_ok(fw_stream_copy(stream, text, memory, sizeof text));
    assert_ok(fw_stream_wait(stream));
    assert_string_equal(text, "deabcdeab");
  }
}

TEST(a_halo_piece_may_be_rows) {
  struct fw_device devices[FW_CUDA + 1];
  struct fw_halo_piece send = {0, 1, 0, 2, .rows = 3, .stride = 4},
                       receive = {0, 1, 2, 2, .rows = 3, .stride = 4};
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    char text[] = "ab..cd..ef..", *memory = NULL;
    struct fw_stream *stream = NULL;
    struct fw_halo *halo = NULL;
    assert_ok(fw_stream_create(&devices[i], &stream));
    assert_ok(fw_device_upload(&devices[i], &memory, text, sizeof text));
    assert_ok(fw_halo_create(&devices[i], &(struct fw_halo_plan){&send, &receive, 1, 1}, &halo));
    assert_ok(fw_halo_start(halo, stream, memory));
    assert_ok(fw_halo_finish(halo, stream));
    assert_ok(fw_stream_copy(stream, text, memory, sizeof text));
    assert_ok(fw_stream_wait(stream));
    assert_string_equal(text, "ababcdcdefef");
  }
}

TEST(a_halo_piece_without_its_send_fails) {
  struct fw_device device;
  struct fw_halo *halo = NULL;
  struct fw_halo_piece send = {0, 1, 0, 4}, receive = {0, 1, 4, 8};
  assert_ok(fw_device_open(&device, arena, FW_CPU_DEVICE));
  assert_status(fw_halo_create(&device, &(struct fw_halo_plan){&send, &receive, 1, 1}, &halo), FW_FAILED,
                "no send of its size");
}
