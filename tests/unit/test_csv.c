#include "tests/unit/unit.h"

#include "io/csv.h"
#include "io/files.h"
#include "io/inputs.h"

#include <omp.h>
#include <stdio.h>

enum { ROWS = 30011 };

static fw_status count_call(void *calls) {
  ++*(int *)calls;
  return FW_OK;
}

static fw_status give_up(void *unused) {
  return fw_fail("the errand failed");
}

// Later ids are longer, so that a thread's buffer has to grow.
static struct fw_csv_table make_table(struct fw_arena *arena, struct fw_printing *expected) {
  const char **ids = FW_NEW(arena, const char *, ROWS);
  double *values = FW_NEW(arena, double, ROWS);
  fputs("id,value\n", expected->stream);
  for (int row = 0; row < ROWS; row++) {
    ids[row] = fw_format(arena, "%0*d", row / 100, row);
    values[row] = random_between(-5, 5);
    fprintf(expected->stream, "\"%s\",%.12g\n", ids[row], values[row]);
  }
  fw_end_printing(expected);
  struct fw_csv_column *columns = FW_NEW(arena, struct fw_csv_column, 2);
  columns[0] = (struct fw_csv_column){"id", FW_STRING, ids};
  columns[1] = (struct fw_csv_column){"value", FW_FLOAT64, values};
  return (struct fw_csv_table){columns, 2, ROWS};
}

TEST(csv_keeps_its_order_on_any_threads) {
  struct fw_printing *expected = fw_start_printing(arena);
  const struct fw_csv_table table = make_table(arena, expected);
  const int usual_threads = omp_get_max_threads();
  for (int threads = 1; threads <= 5; threads += 2) {
    int calls = 0;
    char *found = NULL;
    omp_set_num_threads(threads);
    assert_ok(fw_write_csv("table.csv", &table, (struct fw_chore){count_call, &calls}));
    assert_ok(fw_read_text(arena, "table.csv", INT32_MAX, &found));
    assert_int_equal(calls, 1);
    assert_true(strcmp(found, expected->text) == 0);
  }
  assert_status(fw_write_csv("other.csv", &table, (struct fw_chore){give_up}), FW_FAILED,
                "the errand failed");
  assert_true(fw_file_bytes("other.csv") < 0);
  omp_set_num_threads(usual_threads);
}
