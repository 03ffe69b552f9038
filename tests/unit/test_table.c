#include "tests/unit/unit.h"

#include "core/inline.h"
#include "io/table.h"

#include <omp.h>
#include <stdio.h>

enum { MOST_ROWS = 12, MOST_COLUMNS = 6 };

#define PICK(...) ((const char *[]){__VA_ARGS__})[random_below(FW_COUNT_OF(((const char *[]){__VA_ARGS__})))]

// A table of numbers, and one of the ways in which people and programs write it.
struct sample {
  struct fw_arena *arena;
  int rows, columns, label_column; // the last may be -1
  double values[MOST_ROWS][MOST_COLUMNS];
  int64_t lines[MOST_ROWS], line;
  const char *separator, *line_end, *text;
  bool has_header, has_decimal_comma, has_quotes;
};

static void put_line(struct sample *sample, const char *line) {
  sample->text = fw_format(sample->arena, "%s%s%s", sample->text, line, sample->line_end);
  sample->line++;
}

static const char *spell(struct sample *sample, double value) {
  char *text = fw_format(sample->arena, "%.17g", value);
  if (random_below(3) == 0) {
    text = fw_format(sample->arena, "%+.16e", value);
    *strchr(text, 'e') = *PICK("e", "E", "D");
  }
  if (sample->has_decimal_comma && strchr(text, '.'))
    *strchr(text, '.') = ',';
  return *text == '-' && random_below(4) == 0 ? fw_format(sample->arena, "\u2212%s", text + 1) : text;
}

// Row -1 is the header.
static const char *row_text(struct sample *sample, int row, int cells) {
  const char *text = "", *quote = sample->has_quotes ? "\"" : "";
  for (int column = 0; column < cells; column++) {
    const char *cell = row < 0 ? fw_format(sample->arena, "c%d%s", column, PICK("", "[pc]", "_(km/s)"))
                       : column != sample->label_column
                           ? spell(sample, sample->values[row][column % MOST_COLUMNS])
                       : sample->has_quotes ? "a, \"\"b\"\"; # c"
                                            : "star";
    text = fw_format(sample->arena, "%s%s%s%s%s", text, column ? sample->separator : "", quote, cell, quote);
  }
  return text;
}

// `ragged_row` gets a cell more or less.
static struct sample make_sample(struct fw_arena *arena, bool is_ragged, int *ragged_row) {
  struct sample sample = {arena, 4 + (int)random_below(MOST_ROWS - 3),
                          4 + (int)random_below(MOST_COLUMNS - 3)};
  *ragged_row = is_ragged ? (int)random_below(sample.rows) : -1;
  sample.label_column = random_below(2) ? -1 : (int)random_below(sample.columns);
  sample.separator = PICK(" ", "   ", "\t", " \t", ",", ", ", ";", " ; ");
  sample.line_end = PICK("\n", "\r\n", "\r");
  sample.has_header = random_below(2);
  sample.has_quotes = random_below(3) == 0;
  sample.has_decimal_comma = !strchr(sample.separator, ',') && random_below(2);
  sample.text = "";
  if (sample.has_header) {
    for (int64_t titles = random_below(3); titles > 0; titles--)
      put_line(&sample, PICK("Stars of my cluster", "# made on 2 May 2020", "", "Table 1"));
    put_line(&sample, row_text(&sample, -1, sample.columns));
  }
  for (int row = 0; row < sample.rows; row++) {
    for (int column = 0; column < MOST_COLUMNS; column++)
      sample.values[row][column] = random_below(4) ? random_between(-1, 1) * pow(10, random_between(-30, 30))
                                                   : (double)random_below(100);
    if (random_below(5) == 0)
      put_line(&sample, PICK("", "  ", "# 1 2 3", ",,,", "\t"));
    const int cells = sample.columns + (row != *ragged_row ? 0 : random_below(2) ? 1 : -1);
    put_line(&sample, fw_format(arena, "%s%s%s", PICK("", " "), row_text(&sample, row, cells),
                                PICK("", "", " ", " # checked twice")));
    sample.lines[row] = sample.line;
  }
  return sample;
}

TEST(a_table_reads_the_same_however_it_is_written) {
  for (int trial = 0; trial < 3000; trial++) {
    FW_LOCAL_ARENA(scratch);
    int none = 0;
    const struct sample sample = make_sample(&scratch, false, &none);
    struct fw_table table;
    REQUIRE(fw_table_read(&scratch, sample.text, "t", &table) == FW_OK, "%s in\n%s", fw_message(),
            sample.text);
    REQUIRE(table.rows == sample.rows && table.columns == sample.columns &&
                !table.names == !sample.has_header,
            "%ld by %d in\n%s", table.rows, table.columns, sample.text);
    for (int column = 0; column < sample.columns; column++) {
      int found = 0;
      assert_ok(fw_table_find(&table, fw_format(&scratch, "other C%d", column), &found));
      assert_int_equal(found, sample.has_header ? column : -1);
      for (int row = 0; row < sample.rows; row++) {
        double value = 0;
        assert_int_equal(table.lines[row], sample.lines[row]);
        if (column == sample.label_column)
          assert_string_equal(fw_table_texts(&scratch, &table, column)[row],
                              sample.has_quotes ? "a, \"b\"; # c" : "star");
        else
          REQUIRE(fw_table_number(&table, row, column, &value) == FW_OK &&
                      value == sample.values[row][column],
                  "row %d, column %d of\n%s", row, column, sample.text);
      }
    }
  }
}

TEST(a_ragged_row_is_refused_with_its_line) {
  for (int trial = 0; trial < 3000; trial++) {
    FW_LOCAL_ARENA(scratch);
    int row = 0;
    const struct sample sample = make_sample(&scratch, true, &row);
    struct fw_table table;
    fw_set_message("none");
    REQUIRE(fw_table_read(&scratch, sample.text, "t", &table) == FW_BAD_INPUT &&
                strstr(fw_message(), fw_format(&scratch, "t:%ld: this row has", sample.lines[row])),
            "line %ld is ragged, but the message is '%s' for\n%s", sample.lines[row], fw_message(),
            sample.text);
  }
}

TEST(any_text_is_refused_or_gives_cells_within_it) {
  for (int trial = 0; trial < 20000; trial++) {
    FW_LOCAL_ARENA(scratch);
    const char *text = "";
    for (int64_t parts = random_below(14); parts > 0; parts--)
      text = fw_format(&scratch, "%s%s", text,
                       PICK("1", "2.5", "x", " ", "\t", ",", ";", "\"", "#", "\n", "\r"));
    struct fw_table table;
    if (fw_table_read(&scratch, text, "t", &table) != FW_OK)
      continue;
    assert_true(table.rows >= 1 && table.columns >= 1);
    for (const struct fw_span *cell = table.cells; cell < table.cells + table.rows * table.columns; cell++)
      REQUIRE(cell->start >= text && cell->length <= strlen(cell->start), "a cell outside '%s'", text);
  }
}

TEST(a_comment_names_the_columns_only_if_it_fits) {
  struct fw_table table;
  int column = 0;
  assert_ok(fw_table_read(arena, "# old\n#y x\n1,2\n", "t", &table));
  assert_ok(fw_table_find(&table, "x", &column));
  assert_true(column == 1 && table.names_are_comment && table.header_line == 2);
  assert_ok(fw_table_read(arena, "# my two stars\n1 2\n", "t", &table));
  assert_string_equal(fw_table_names(arena, &table), "no header");
}

TEST(the_header_is_found_among_the_leading_comments) {
  static const char *const texts[] = {
      "#\n# y x\n# pc pc\n1 2\n",        "#\n# y x\n# [m] [km]\n1 2\n",  "#\n# y x\n# 3 4\n1 2\n",
      "# my stars\n#y,x\n#\n\n1,2\n",    "#\n# y x\n# my stars\n1 2\n",  "#\n# y x\n# -- --\n1 2\n# x y\n",
      "#\n# Columns: y x\n# 3 4\n1 2\n", "#\n# y [pc] x [pc]\n#\n1 2\n", "#\n# columns: y, x\n1,2\n",
  };
  for (int i = 0; i < FW_COUNT_OF(texts); i++) {
    struct fw_table table;
    int x = 0, y = 0;
    assert_ok(fw_table_read(arena, texts[i], "t", &table));
    assert_ok(fw_table_find(&table, "x", &x));
    assert_ok(fw_table_find(&table, "y", &y));
    REQUIRE(x == 1 && y == 0 && table.header_line == 2 && table.rows == 1, "in\n%s", texts[i]);
  }
}

TEST(gaps_are_missing_and_doubtful_cells_are_refused) {
  struct fw_table table;
  double value = 0;
  int column = 0;
  assert_ok(fw_table_read(arena, "x;X (pc);z\n1,5;;NaN\n2.5;1e999;3\n", "t", &table));
  assert_true(fw_table_is_missing(&table, 0, 1) && fw_table_is_missing(&table, 0, 2));
  assert_false(fw_table_is_missing(&table, 1, 2));
  assert_refused(fw_table_find(&table, "x", &column), "t:1: columns 1 (x) and 2 (X (pc)) mean the same");
  assert_refused(fw_table_number(&table, 1, 0, &value),
                 "t:3: '2.5' has a point, but line 2 has a decimal comma");
  assert_refused(fw_table_number(&table, 1, 1, &value), "t:3: '1e999' in column 2 is not a finite number");
  assert_ok(fw_table_read(arena, "#DIV/0! 1\n2 #N/A\n3 4\n", "t", &table));
  assert_refused(fw_table_number(&table, 0, 0, &value), "t:1: '#DIV/0!'");
  assert_true(fw_table_is_missing(&table, 1, 1));
  assert_refused(fw_table_read(arena, "# nothing\n\n", "t", &table), "t: no rows");
  assert_refused(fw_table_read(arena, "x y\n", "t", &table), "t: no rows of numbers");
}

static fw_status take_second_column(void *values, const struct fw_table *table, int64_t row) {
  return fw_table_number(table, row, 1, (double *)values + row);
}

TEST(threads_report_the_first_fault_of_a_long_table) {
  enum { ROWS = 9000 };
  static const char *const faults[][2] = {{"1;x", "t:3002: 'x' in column 2"},
                                          {"1;2;3", "t:3002: this row has 3 cells"},
                                          {"1;2,5", "t:2: '0.5' has a point, but line 3002"}};
  const int threads = omp_get_max_threads();
  omp_set_num_threads(4);
  for (int i = 0; i < FW_COUNT_OF(faults); i++) {
    struct fw_printing *text = fw_start_printing(arena);
    fputs("a;b\n", text->stream);
    for (int row = 0; row < ROWS; row++)
      fprintf(text->stream, "%s\n", row && row % 3000 == 0 ? faults[i][0] : "1;0.5");
    fw_end_printing(text);
    struct fw_table table;
    fw_status status = fw_table_read(arena, text->text, "t", &table);
    if (status == FW_OK)
      status = fw_table_take_rows(&table, take_second_column, FW_NEW(arena, double, ROWS));
    assert_refused(status, faults[i][1]);
  }
  omp_set_num_threads(threads);
}

TEST(a_long_table_keeps_its_rows_and_their_line_numbers) {
  enum { ROWS = 150001 };
  struct fw_printing *file = fw_start_printing(arena);
  int64_t *lines = FW_NEW(arena, int64_t, ROWS), line = 1;
  fputs("id,x,y\n", file->stream);
  for (int row = 0; row < ROWS; row++) {
    if (random_below(9) == 0) {
      fprintf(file->stream, "#%*s\r\n", row % 50000 < 20 ? 200000 : 1, "");
      line++;
    }
    fprintf(file->stream, "\"a\"\"%d\",%d,1%s", row, row, PICK("\n", "\r\n", "\r"));
    lines[row] = ++line;
  }
  fw_end_printing(file);
  struct fw_table table;
  assert_ok(fw_table_read(arena, file->text, "long.csv", &table));
  assert_int_equal(table.rows, ROWS);
  assert_memory_equal(table.lines, lines, ROWS * sizeof *lines);
  const char **ids = fw_table_texts(arena, &table, 0);
  for (int row = 0; row < ROWS; row++)
    assert_string_equal(ids[row], fw_format(arena, "a\"%d", row));
}
