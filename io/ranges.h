// Keys that take a number, a range {from, to, count}, or a list of either.
#pragma once

#include "io/keys.h"

// What follows such a key's name in its table. `allowed` is the numbers' range or NULL, and `counts` the
// count's.
#define FW_VALUES(allowed, counts)                                                                           \
  FW_NUMBER | FW_SECTION, .list = {1, FW_MANY}, .range = (allowed), .keys = FW_RANGE_KEYS_(allowed, counts)

#define FW_RANGE_KEYS_(allowed, counts)                                                                      \
  (const struct fw_key[]) {                                                                                  \
    {"from", FW_NUMBER, .range = (allowed), .required = true, .help = "The first value."},                   \
        {"to", FW_NUMBER, .range = (allowed), .required = true, .help = "The last value."},                  \
        {"count", FW_INTEGER, .range = (counts), .required = true, .help = "How many values."},              \
        {"spacing", FW_WORD, .words = "linear log", .preset = "linear",                                      \
         .help = "Equal differences or equal ratios."},                                                      \
        {0},                                                                                                 \
  }

// How many values the key at `path` stands for, to be held to a limit before they are read; 0 if it is
// absent.
int64_t fw_count_values(const struct fw_node *given, const char *path);

fw_status fw_read_values(struct fw_arena *arena, const struct fw_node *given, const char *path,
                         double **values, int64_t *count);
