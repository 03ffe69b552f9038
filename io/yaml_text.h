// YAML text to a tree and back.
#pragma once

#include "io/node.h"

enum { FW_MOST_YAML_BYTES = 16000000 };

// A file's text: each node's place is `path` and its line. An empty file gives an empty map.
fw_status fw_yaml_read_file(struct fw_arena *arena, const char *text, const char *path,
                            struct fw_node **root);

// A value from elsewhere: every node is given where `origin` was.
fw_status fw_yaml_read_value(struct fw_arena *arena, const char *text, const struct fw_node *origin,
                             struct fw_node **value);

// Applies "key.path=value", as typed on the command line. A number in the path picks a list item.
fw_status fw_yaml_override(struct fw_arena *arena, struct fw_node *root, const char *assignment);

fw_status fw_yaml_write(struct fw_arena *arena, const struct fw_node *root, char **text);
