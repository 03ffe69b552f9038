// A solver's table of parameters. Checking, defaults, help and the comparison on --resume all come from it.
#pragma once

#include "io/node.h"

#include <stdio.h>

// What a value may be; a key may allow several.
enum fw_type {
  FW_FLAG = 1,
  FW_INTEGER = 2,
  FW_NUMBER = 4,
  FW_WORD = 8,
  FW_TEXT = 16,
  FW_FILE = 32,    // a path to read; it is made absolute
  FW_SECTION = 64, // of `keys`
  FW_NAMED = 128,  // a section whose names are the user's, each a section of `keys`
};

#define FW_MANY INT32_MAX

struct fw_length {
  int32_t least, most;
};

// A table ends with {0}.
struct fw_key {
  const char *name;
  unsigned type;
  struct fw_length list;  // makes it a list of `type`; where one item is enough, its brackets may be left out
  struct fw_length inner; // makes it a list of lists
  const char *words;      // of FW_WORD: "auto tree direct"
  const char *range; // of numbers: "(0, 1]". Infinity is allowed only where it closes a bracket: "[0, inf]"
  const struct fw_key *keys;
  const char *short_for; // the key of the section that a lone value stands for
  const char *preset;    // the default, as YAML. "{}" gives a section its keys' defaults
  bool required;
  bool may_change; // on --resume
  const char *unit, *help;
};

// Checks a map against a table and brings it into one form: defaults filled in, short forms written out,
// nulls removed, keys in the table's order, numbers respelt.
fw_status fw_check_keys(struct fw_arena *arena, struct fw_node *map, const struct fw_key *keys);

// Sets a key of a checked section to a default that the solver has worked out, so that the record has it.
fw_status fw_set_default(struct fw_arena *arena, struct fw_node *section, const char *name, const char *yaml);

// Removes a key that has no effect beside the others, with a warning if the user gave it.
void fw_drop_key(struct fw_node *section, const char *name, const char *reason);

// The path of the first difference of a checked tree from its record as read back, or NULL. Files are left to
// their checksums. `lenient` passes over keys that may change.
const char *fw_first_change(struct fw_arena *arena, const struct fw_node *now, const struct fw_node *before,
                            bool lenient);

void fw_print_keys(FILE *to, const struct fw_key *keys);

// What a key takes, in words: "a list of 2 numbers in (0, 1]".
const char *fw_describe_key(struct fw_arena *arena, const struct fw_key *key);

// How many edits turn one name into the other, ignoring case.
int fw_edit_distance(const char *typed, const char *name);
