#include "io/csv.h"

#include "core/counts.h"
#include "io/files.h"
#include "io/text.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 2048, BLOCKS_AT_ONCE = 64, MOST_NUMBER_BYTES = 24 };

static char *put_text(char *to, const char *text) {
  double number = 0;
  *to++ = '"';
  if (*text && strchr("=+-@\t\r", *text) && !fw_parse_number(fw_span_of(text), &number))
    *to++ = '\'';
  for (; *text; text++) {
    *to++ = *text;
    if (*text == '"')
      *to++ = '"';
  }
  *to++ = '"';
  return to;
}

static char *put_cell(char *to, const struct fw_csv_column *column, int64_t row) {
  if (column->element == FW_STRING)
    return put_text(to, ((const char *const *)column->values)[row]);
  if (column->element != FW_FLOAT64)
    return to + snprintf(to, MOST_NUMBER_BYTES, "%ld",
                         column->element == FW_INT64 ? ((const int64_t *)column->values)[row]
                                                     : ((const int32_t *)column->values)[row]);
  const double value = ((const double *)column->values)[row];
  return isnan(value) ? to : to + strfromd(to, MOST_NUMBER_BYTES, "%.12g", value);
}

static struct fw_span format_rows(struct fw_arena *arena, const struct fw_csv_column *columns,
                                  int column_count, int64_t first, int64_t end) {
  size_t most = 0;
  for (int column = 0; column < column_count; column++)
    for (int64_t row = first; row < end; row++)
      most += MOST_NUMBER_BYTES + (columns[column].element == FW_STRING
                                       ? 2 * strlen(((const char *const *)columns[column].values)[row])
                                       : 0);
  char *text = FW_NEW(arena, char, most), *to = text;
  for (int64_t row = first; row < end; row++)
    for (int column = 0; column < column_count; column++) {
      to = put_cell(to, &columns[column], row);
      *to++ = column + 1 < column_count ? ',' : '\n';
    }
  return (struct fw_span){text, (size_t)(to - text)};
}

// Printing numbers is the slow part, so threads share it.
static fw_status write_blocks(int descriptor, const char *path, const struct fw_csv_column *columns,
                              int column_count, int64_t first, int64_t rows, int64_t *offset) {
  const int64_t count = fw_min(BLOCKS_AT_ONCE, fw_divide_up(rows - first, BLOCK_ROWS));
  struct fw_arena arenas[BLOCKS_AT_ONCE] = {0};
  struct fw_span blocks[BLOCKS_AT_ONCE];
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (int64_t i = 0; i < count; i++)
    blocks[i] = format_rows(&arenas[i], columns, column_count, first + i * BLOCK_ROWS,
                            fw_min(first + (i + 1) * BLOCK_ROWS, rows));
  fw_status status = FW_OK;
  for (int64_t i = 0; i < count; i++) {
    status =
        status == FW_OK ? fw_write_at(descriptor, path, blocks[i].start, blocks[i].length, *offset) : status;
    *offset += (int64_t)blocks[i].length;
    fw_arena_free(&arenas[i]);
  }
  fw_start_writeback(descriptor);
  return status;
}

fw_status fw_write_csv(const char *path, const struct fw_csv_column *columns, int column_count,
                       int64_t rows) {
  FW_LOCAL_ARENA(arena);
  const char *part = fw_part_path(&arena, path), *header = "";
  for (int column = 0; column < column_count; column++)
    header =
        fw_format(&arena, "%s%s%c", header, columns[column].name, column + 1 < column_count ? ',' : '\n');
  int descriptor = -1;
  int64_t offset = (int64_t)strlen(header);
  FW_TRY(fw_open_file(&arena, part, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
  FW_TRY(fw_write_at(descriptor, part, header, (size_t)offset, 0));
  for (int64_t first = 0; first < rows; first += (int64_t)BLOCKS_AT_ONCE * BLOCK_ROWS)
    FW_TRY(write_blocks(descriptor, part, columns, column_count, first, rows, &offset));
  return fw_rename_durably(part, path);
}
