// A case as a tree. The getters are for a tree that fw_check_keys has accepted, and cannot fail.
#pragma once

#include "core/arena.h"

#include <stdbool.h>

enum fw_node_kind { FW_SCALAR, FW_LIST, FW_MAP };

struct fw_node {
  enum fw_node_kind kind;
  const char *name; // in its map
  const char *text; // of a scalar
  bool quoted;      // text, whatever it looks like
  struct fw_node **items;
  int64_t count;
  const char *place;  // where it was given, to start a message with: "case.yaml:12"
  const char *folder; // that a path in it is relative to
  bool is_default;

  // Set by fw_check_keys.
  const struct fw_key *key;
  bool is_lone;  // a list of one whose brackets were left out
  double number; // of a number or a flag; NaN otherwise
  int word;      // the index among the key's words, or -1
};

// The node at a path such as "grid.size.0", or NULL. "" is the node itself, which may be NULL.
struct fw_node *fw_find(const struct fw_node *node, const char *path);

// An absent key gives 0, false, NULL or, for a word, -1.
double fw_number(const struct fw_node *node, const char *path);
int64_t fw_integer(const struct fw_node *node, const char *path);
bool fw_flag(const struct fw_node *node, const char *path);
const char *fw_text(const struct fw_node *node, const char *path);
int fw_word(const struct fw_node *node, const char *path);
int64_t fw_count(const struct fw_node *node, const char *path);

// Bit i is set when the list holds the key's word i.
uint64_t fw_word_set(const struct fw_node *node, const char *path);

// The place of the node, or of the nearest one above it.
const char *fw_place(const struct fw_node *node, const char *path);

// Whether the user gave it.
bool fw_is_given(const struct fw_node *node, const char *path);

// An empty node, given where `origin` was.
struct fw_node *fw_node_create(struct fw_arena *arena, enum fw_node_kind kind, const struct fw_node *origin);
struct fw_node *fw_node_child(const struct fw_node *map, const char *name); // the name may hold dots
void fw_node_append(struct fw_arena *arena, struct fw_node *parent, struct fw_node *item);
void fw_node_remove(struct fw_node *parent, const struct fw_node *item);
bool fw_node_is_null(const struct fw_node *node);
