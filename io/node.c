#include "io/node.h"

#include "io/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct fw_node *step_down(const struct fw_node *node, struct fw_span name) {
  if (node->kind == FW_LIST) {
    char *end = NULL;
    const int64_t index = strtoll(name.start, &end, 10);
    const bool is_index = name.length > 0 && end == name.start + name.length;
    return is_index && index >= 0 && index < node->count ? node->items[index] : NULL;
  }
  for (int64_t i = 0; i < node->count; i++)
    if (fw_span_is(name, node->items[i]->name))
      return node->items[i];
  return NULL;
}

// Follows the path as far as it leads, and leaves in it what is not there.
static const struct fw_node *follow(const struct fw_node *node, const char **path) {
  while (node && **path) {
    const struct fw_span name = {*path, strcspn(*path, ".")};
    const struct fw_node *below = step_down(node, name);
    if (!below)
      break;
    node = below;
    *path += name.length + (name.start[name.length] == '.');
  }
  return node;
}

struct fw_node *fw_find(const struct fw_node *node, const char *path) {
  node = follow(node, &path);
  return *path ? NULL : (struct fw_node *)node;
}

const char *fw_place(const struct fw_node *node, const char *path) {
  return follow(node, &path)->place;
}

double fw_number(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  return node ? node->number : 0;
}

int64_t fw_integer(const struct fw_node *node, const char *path) {
  const double number = fw_number(node, path);
  return isfinite(number) ? (int64_t)number : 0;
}

bool fw_flag(const struct fw_node *node, const char *path) {
  return fw_number(node, path) == 1;
}

const char *fw_text(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  return node ? node->text : NULL;
}

int fw_word(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  return node ? node->word : -1;
}

int64_t fw_count(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  return node ? node->count : 0;
}

uint64_t fw_word_set(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  uint64_t set = 0;
  for (int64_t i = 0; node && i < node->count; i++)
    if (node->items[i]->word >= 0)
      set |= UINT64_C(1) << node->items[i]->word;
  return set;
}

bool fw_is_given(const struct fw_node *node, const char *path) {
  node = fw_find(node, path);
  return node && !node->is_default;
}

struct fw_node *fw_node_create(struct fw_arena *arena, enum fw_node_kind kind, const struct fw_node *origin) {
  struct fw_node *node = FW_NEW(arena, struct fw_node, 1);
  *node = (struct fw_node){.kind = kind,
                           .place = origin->place,
                           .folder = origin->folder,
                           .is_default = origin->is_default,
                           .number = NAN,
                           .word = -1};
  return node;
}

struct fw_node *fw_node_child(const struct fw_node *map, const char *name) {
  return step_down(map, fw_span_of(name));
}

void fw_node_append(struct fw_arena *arena, struct fw_node *parent, struct fw_node *item) {
  *FW_APPEND(arena, parent->items, parent->count) = item;
}

void fw_node_remove(struct fw_node *parent, const struct fw_node *item) {
  int64_t kept = 0;
  for (int64_t i = 0; i < parent->count; i++)
    if (parent->items[i] != item)
      parent->items[kept++] = parent->items[i];
  parent->count = kept;
}

bool fw_node_is_null(const struct fw_node *node) {
  if (node->kind != FW_SCALAR || node->quoted)
    return false;
  return !*node->text || strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0;
}
