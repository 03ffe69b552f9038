// The keys of a case, and helpers for sections whose keys depend on their kind.
#pragma once

#include "io/keys.h"

extern const struct fw_key fdtd_keys[];

// Both are lists of names, split by blanks. Refuses a section that lacks one of `needed`, and drops the keys
// that are in neither list. `kind` names the section in messages, as in "a sphere".
fw_status fdtd_expect_keys(struct fw_node *section, const char *kind, const char *needed,
                           const char *optional);
