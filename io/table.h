// Text tables as users bring them: split by blanks, tabs, commas or semicolons, with `#` comments, quoted
// cells, decimal commas, and an optional header, which may have titles above it or be among the comments
// above the first row.
#pragma once

#include "core/arena.h"
#include "io/text.h"

#define FW_MOST_TABLE_BYTES INT64_C(4000000000)

// Points into the text that it was read from.
struct fw_table {
  const char *path;
  int64_t rows; // at least 1
  int columns;
  struct fw_span *names;  // NULL without a header
  bool names_are_comment; // they may be a mere remark, so columns can still be taken by position
  int64_t header_line;
  struct fw_span *cells;      // [row][column], without their quotes
  int64_t *lines;             // [row]
  int64_t decimal_comma_line; // the first with a decimal comma, or 0
};

fw_status fw_table_read(struct fw_arena *arena, const char *text, const char *path, struct fw_table *table);

// The column that has one of the blank-separated names, or -1. Case and a unit in brackets are ignored.
// Two such columns are refused.
fw_status fw_table_find(const struct fw_table *table, const char *names, int *column);

// Refuses a cell that is not a finite number.
fw_status fw_table_number(const struct fw_table *table, int64_t row, int column, double *value);

// Whether a cell is empty or holds nan, NA, null or the like.
bool fw_table_is_missing(const struct fw_table *table, int64_t row, int column);

// A column's cells as text.
const char **fw_table_texts(struct fw_arena *arena, const struct fw_table *table, int column);

// Calls `take` for every row, from several threads at once. The first row that it refuses gives the verdict.
typedef fw_status fw_row_taker(void *context, const struct fw_table *table, int64_t row);
fw_status fw_table_take_rows(const struct fw_table *table, fw_row_taker *take, void *context);

// The header's names, for a message.
const char *fw_table_names(struct fw_arena *arena, const struct fw_table *table);
