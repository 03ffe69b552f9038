#include "tests/unit/unit.h"

#include "io/inputs.h"
#include "io/xdmf.h"

static const char *written(struct fw_arena *arena, const struct fw_xdmf *series) {
  char *text = NULL;
  assert_ok(fw_xdmf_write("series.xmf", series));
  assert_ok(fw_read_text(arena, "series.xmf", 1 << 20, &text));
  return text;
}

#define assert_holds(text, part) REQUIRE(strstr(text, part), "no %s in\n%s", part, text)

TEST(xdmf_lists_points_at_each_time) {
  const struct fw_xdmf_field fields[] = {{"v", "/v", FW_FLOAT64, true}, {"id", "/id", FW_UINT64}};
  const struct fw_xdmf_frame frames[] = {{0, "0.h5"}, {0.1, "1.h5"}};
  const char *text = written(arena, &(struct fw_xdmf){.points = {7, "/x"}, .fields = fields, 2, frames, 2});
  assert_holds(text, "<Time Value=\"0.1\"/>");
  assert_holds(text, "NumberOfElements=\"7\"");
  assert_holds(text, "\"7 3\" NumberType=\"Float\" Precision=\"8\" Format=\"HDF\">1.h5:/x<");
  assert_holds(text, "\"7\" NumberType=\"UInt\" Precision=\"8\" Format=\"HDF\">0.h5:/id<");
}

TEST(xdmf_lists_a_grid_slowest_axis_first_and_keeps_names_as_text) {
  const struct fw_xdmf_field field = {"a\"<b>&", "/ez", FW_FLOAT32};
  const struct fw_xdmf_frame frame = {2, "r&d.h5", "/frames/0"};
  const char *text = written(
      arena, &(struct fw_xdmf){.grid = {{4, 3, 2}, {-1, -2, -3}, {0.5, 0.25, 2}}, &field, 1, &frame, 1});
  assert_holds(text, "\"3DCoRectMesh\" Dimensions=\"2 3 4\"");
  assert_holds(text, ">-3 -2 -1<");
  assert_holds(text, ">2 0.25 0.5<");
  assert_holds(text, "Name=\"a&#34;&#60;b&#62;&#38;\"");
  assert_holds(text,
               "\"2 3 4\" NumberType=\"Float\" Precision=\"4\" Format=\"HDF\">r&#38;d.h5:/frames/0/ez<");
}
