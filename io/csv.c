#include "io/csv.h"

#include "core/slab.h"
#include "io/files.h"
#include "io/text.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 2048, MOST_NUMBER_BYTES = 24 };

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

// One thread's, for block after block.
struct buffer {
  struct fw_arena *arena;
  char *text;
  size_t room;
};

static size_t most_bytes(const struct fw_csv_table *table, struct fw_slab rows) {
  size_t most = (size_t)(rows.count * table->column_count) * MOST_NUMBER_BYTES;
  for (const struct fw_csv_column *column = table->columns; column < table->columns + table->column_count;
       column++)
    for (int64_t row = rows.first; column->element == FW_STRING && row < rows.first + rows.count; row++)
      most += 2 * strlen(((const char *const *)column->values)[row]);
  return most;
}

static size_t format_rows(const struct fw_csv_table *table, struct fw_slab rows, struct buffer *buffer) {
  const size_t most = most_bytes(table, rows);
  if (!buffer->text || most > buffer->room) {
    buffer->room = 2 * most;
    buffer->text = FW_NEW(buffer->arena, char, buffer->room);
  }
  char *to = buffer->text;
  for (int64_t row = rows.first; row < rows.first + rows.count; row++)
    for (int column = 0; column < table->column_count; column++) {
      to = put_cell(to, &table->columns[column], row);
      *to++ = column + 1 < table->column_count ? ',' : '\n';
    }
  return (size_t)(to - buffer->text);
}

// Threads take turns at writing their blocks, and print the next ones meanwhile.
static fw_status write_rows(int descriptor, const char *path, const struct fw_csv_table *table,
                            int64_t offset, struct fw_chore chore) {
  FW_LOCAL_ARENA(arena);
  const char *failure = NULL;
  fw_status status = FW_OK;
#pragma omp parallel if (table->rows > BLOCK_ROWS)
  {
    FW_LOCAL_ARENA(own);
    struct buffer buffer = {&own};
#pragma omp master
    status = chore.run ? chore.run(chore.context) : FW_OK;
#pragma omp for ordered schedule(dynamic)
    for (int64_t first = 0; first < table->rows; first += BLOCK_ROWS) {
      const size_t bytes =
          format_rows(table, (struct fw_slab){first, fw_min(BLOCK_ROWS, table->rows - first)}, &buffer);
      bool is_writeback_due = false;
#pragma omp ordered
      {
        if (!failure && fw_write_at(descriptor, path, buffer.text, bytes, offset) != FW_OK)
          failure = fw_format(&arena, "%s", fw_message()); // which is this thread's own
        is_writeback_due = offset % FW_WRITEBACK_BYTES + (int64_t)bytes >= FW_WRITEBACK_BYTES;
        offset += (int64_t)bytes;
      }
      if (is_writeback_due)
        fw_start_writeback(descriptor);
    }
  }
  return status == FW_OK && failure ? fw_fail("%s", failure) : status;
}

fw_status fw_write_csv(const char *path, const struct fw_csv_table *table, struct fw_chore meanwhile) {
  FW_LOCAL_ARENA(arena);
  const char *part = fw_part_path(&arena, path), *header = "";
  for (int column = 0; column < table->column_count; column++)
    header = fw_format(&arena, "%s%s%c", header, table->columns[column].name,
                       column + 1 < table->column_count ? ',' : '\n');
  int descriptor = -1;
  FW_TRY(fw_open_file(&arena, part, O_WRONLY | O_CREAT | O_TRUNC, &descriptor));
  FW_TRY(fw_write_at(descriptor, part, header, strlen(header), 0));
  FW_TRY(write_rows(descriptor, part, table, (int64_t)strlen(header), meanwhile));
  return fw_rename_durably(part, path);
}
