// The keys of a black-hole case.
#pragma once

#include "io/keys.h"

extern const struct fw_key bh_keys[];

// As fw_read_values, within this solver's limit.
fw_status bh_read_values(struct fw_arena *arena, const struct fw_node *given, const char *path,
                         double **values, int64_t *count);

// The bits of the image orders that a key lists; all of them where it is absent. Refuses any past `count`.
fw_status bh_read_orders(const struct fw_node *given, const char *path, int count, const char *reason,
                         uint64_t *orders);
