// Tables as CSV, by RFC 4180. Not collective.
#pragma once

#include "io/contents.h"

struct fw_csv_column {
  const char *name;
  enum fw_element element; // FW_FLOAT64, FW_INT64, FW_INT32 or FW_STRING
  const void *values;
};

struct fw_csv_table {
  const struct fw_csv_column *columns;
  int column_count;
  int64_t rows;
};

// Work for the calling thread while the others print. `run` may be NULL.
struct fw_chore {
  fw_status (*run)(void *context);
  void *context;
};

// Numbers get 12 digits, and NaN an empty cell. Text is quoted; where a spreadsheet would take it for a
// formula, it also gets a leading apostrophe. The file appears, by a rename, only when it is whole.
fw_status fw_write_csv(const char *path, const struct fw_csv_table *table, struct fw_chore meanwhile);
