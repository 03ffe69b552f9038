#include "io/keys.h"

#include "core/counts.h"
#include "io/files.h"
#include "io/text.h"
#include "io/yaml_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double largest_exact_integer = 9007199254740991.0;

static const char *join(struct fw_arena *arena, const char *path, const char *name) {
  return *path ? fw_format(arena, "%s.%s", path, name) : name;
}

static const char *item_path(struct fw_arena *arena, const char *path, const struct fw_node *parent,
                             int64_t i) {
  return parent->kind == FW_MAP ? join(arena, path, parent->items[i]->name)
                                : fw_format(arena, "%s.%ld", path, i);
}

int fw_edit_distance(const char *typed, const char *name) {
  enum { MOST = 64 };
  const int64_t length = fw_min((int64_t)strlen(name), MOST);
  int64_t row[MOST + 1] = {0};
  for (int64_t j = 0; j <= length; j++)
    row[j] = j;
  for (int64_t i = 0; typed[i] && i < MOST; i++) {
    int64_t diagonal = row[0]++;
    for (int64_t j = 0; j < length; j++) {
      const int64_t replaced =
          diagonal + (tolower((unsigned char)typed[i]) != tolower((unsigned char)name[j]));
      diagonal = row[j + 1];
      row[j + 1] = fw_min(replaced, fw_min(row[j], row[j + 1]) + 1);
    }
  }
  return (int)row[length];
}

static const struct fw_key *nearest_key(const struct fw_key *keys, const char *name) {
  const struct fw_key *nearest = keys;
  for (const struct fw_key *key = keys; key->name; key++) {
    if (strcmp(key->name, name) == 0)
      return key;
    if (fw_edit_distance(name, key->name) < fw_edit_distance(name, nearest->name))
      nearest = key;
  }
  return nearest;
}

static fw_status refuse_value(struct fw_arena *arena, const struct fw_node *node, const struct fw_key *key,
                              const char *path) {
  const char *given = node->kind == FW_SCALAR ? fw_format(arena, "'%.60s'", node->text)
                      : node->kind == FW_LIST ? fw_format(arena, "a list of %ld", node->count)
                                              : "a section";
  return fw_refuse("%s: %s takes %s, not %s", node->place, path, fw_describe_key(arena, key), given);
}

static bool is_in_range(double value, const char *range) {
  if (!range)
    return isfinite(value);
  char *end = NULL;
  const double low = strtod(range + 1, &end), high = strtod(end + 1, &end);
  return (range[0] == '[' ? value >= low : value > low) && (*end == ']' ? value <= high : value < high);
}

static bool accept_number(struct fw_arena *arena, struct fw_node *node, const struct fw_key *key) {
  const char *unsigned_text = node->text + (*node->text == '-' || *node->text == '+');
  double value = *node->text == '-' ? -INFINITY : INFINITY;
  const bool is_infinite = strcasecmp(unsigned_text + (*unsigned_text == '.'), "inf") == 0;
  if ((!is_infinite && !fw_parse_number(fw_span_of(node->text), &value)) || !is_in_range(value, key->range))
    return false;
  if (!(key->type & FW_NUMBER) && (value != floor(value) || fabs(value) > largest_exact_integer))
    return false;
  node->number = value;
  node->text = fw_format(arena, "%s", fw_number_label(value).text);
  return true;
}

static bool accept_flag(struct fw_node *node) {
  const int index = fw_word_index("false true no yes off on", node->text);
  if (index < 0)
    return false;
  node->number = index % 2;
  node->text = index % 2 ? "true" : "false";
  return true;
}

static bool accept_word(struct fw_arena *arena, struct fw_node *node, const struct fw_key *key) {
  node->word = fw_word_index(key->words, node->text);
  struct fw_span rest = fw_span_of(key->words);
  for (int index = 0; index <= node->word; index++) {
    const struct fw_span word = fw_next_word(&rest);
    if (index == node->word)
      node->text = fw_format(arena, "%.*s", FW_SPAN_ARGS(word));
  }
  return node->word >= 0;
}

static bool accept_scalar(struct fw_arena *arena, struct fw_node *node, const struct fw_key *key) {
  node->quoted = false;
  if ((key->type & FW_WORD && accept_word(arena, node, key)) || (key->type & FW_FLAG && accept_flag(node)) ||
      (key->type & (FW_INTEGER | FW_NUMBER) && accept_number(arena, node, key)))
    return true;
  if (!(key->type & (FW_TEXT | FW_FILE)) || !*node->text)
    return false;
  node->quoted = true;
  if (key->type & FW_FILE)
    node->text = fw_absolute_path(arena, fw_path_in(arena, node->folder, node->text));
  return true;
}

// Puts a new container in the node's place, with the node's content as its one item.
static void wrap(struct fw_arena *arena, struct fw_node *node, enum fw_node_kind kind,
                 const char *item_name) {
  struct fw_node *item = FW_NEW(arena, struct fw_node, 1);
  *item = *node;
  *node = *fw_node_create(arena, kind, item);
  node->name = item->name;
  node->key = item->key;
  item->name = item_name;
  fw_node_append(arena, node, item);
}

static fw_status check_section(struct fw_arena *arena, struct fw_node *map, const struct fw_key *keys,
                               const char *path);

static fw_status check_named(struct fw_arena *arena, struct fw_node *map, const struct fw_key *key,
                             const char *path) {
  for (int64_t i = map->count - 1; i >= 0; i--)
    if (fw_node_is_null(map->items[i]))
      fw_node_remove(map, map->items[i]);
  for (int64_t i = 0; i < map->count; i++) {
    struct fw_node *entry = map->items[i];
    // The name may become an HDF5 group, a file name, and a step in an override's path.
    if (!*entry->name || strpbrk(entry->name, "/.:\n"))
      return fw_refuse("%s: '%s' cannot be a name in %s: leave out '/', '.' and ':'", entry->place,
                       entry->name, path);
    if (entry->kind != FW_MAP)
      return fw_refuse("%s: %s takes a section of keys", entry->place, item_path(arena, path, map, i));
    entry->key = key;
    FW_TRY(check_section(arena, entry, key->keys, item_path(arena, path, map, i)));
  }
  return FW_OK;
}

static fw_status check_item(struct fw_arena *arena, struct fw_node *node, const struct fw_key *key,
                            const char *path) {
  node->key = key;
  if (node->kind == FW_SCALAR && !fw_node_is_null(node) && accept_scalar(arena, node, key))
    return FW_OK;
  if (node->kind != FW_MAP && key->short_for)
    wrap(arena, node, FW_MAP, key->short_for);
  if (node->kind != FW_MAP || !(key->type & (FW_SECTION | FW_NAMED)))
    return refuse_value(arena, node, key, path);
  struct fw_node *overridden = fw_node_child(node, ""); // the lone value that an override went into
  if (overridden && key->short_for && !fw_node_child(node, key->short_for))
    overridden->name = key->short_for;
  else
    fw_node_remove(node, overridden);
  return key->type & FW_NAMED ? check_named(arena, node, key, path)
                              : check_section(arena, node, key->keys, path);
}

// `depth` counts the lists that have been entered.
static fw_status check_value(struct fw_arena *arena, struct fw_node *node, const struct fw_key *key,
                             const char *path, int depth) {
  const struct fw_length none = {0}, length = depth == 0 ? key->list : depth == 1 ? key->inner : none;
  if (!length.most)
    return check_item(arena, node, key, path);
  node->key = key;
  const bool is_inner_list = depth == 0 && key->inner.most && node->count && node->items[0]->kind != FW_LIST;
  if ((node->kind != FW_LIST || is_inner_list) && length.least <= 1) {
    wrap(arena, node, FW_LIST, NULL);
    node->is_lone = true;
  }
  if (node->kind != FW_LIST || node->count < length.least || node->count > length.most)
    return refuse_value(arena, node, key, path);
  for (int64_t i = 0; i < node->count; i++) {
    const bool is_section = node->items[i]->kind == FW_MAP && node->count > 1;
    FW_TRY(check_value(arena, node->items[i], key, is_section ? item_path(arena, path, node, i) : path,
                       depth + 1));
  }
  return FW_OK;
}

static fw_status read_default(struct fw_arena *arena, const struct fw_node *map, const struct fw_key *key,
                              const char *yaml, struct fw_node **value) {
  const struct fw_node origin = {.place = map->place, .folder = map->folder, .is_default = true};
  FW_TRY(fw_yaml_read_value(arena, yaml, &origin, value));
  (*value)->name = key->name;
  return FW_OK;
}

static fw_status check_section(struct fw_arena *arena, struct fw_node *map, const struct fw_key *keys,
                               const char *path) {
  for (int64_t i = 0; i < map->count; i++) {
    const struct fw_key *key = nearest_key(keys, map->items[i]->name);
    if (strcmp(key->name, map->items[i]->name) != 0)
      return fw_refuse("%s: unknown key '%.200s'; the nearest valid one is '%s'", map->items[i]->place,
                       item_path(arena, path, map, i), join(arena, path, key->name));
  }
  const struct fw_node given = *map;
  map->items = NULL;
  map->count = 0;
  for (const struct fw_key *key = keys; key->name; key++) {
    struct fw_node *value = fw_node_child(&given, key->name);
    if (value && fw_node_is_null(value))
      value = NULL;
    if (!value && key->required)
      return fw_refuse("%s: %s is missing; it takes %s", map->place, join(arena, path, key->name),
                       fw_describe_key(arena, key));
    if (!value && key->preset)
      FW_TRY(read_default(arena, map, key, key->preset, &value));
    if (!value)
      continue;
    FW_TRY(check_value(arena, value, key, join(arena, path, key->name), 0));
    fw_node_append(arena, map, value);
  }
  return FW_OK;
}

fw_status fw_check_keys(struct fw_arena *arena, struct fw_node *map, const struct fw_key *keys) {
  struct fw_key *whole = FW_NEW(arena, struct fw_key, 1);
  *whole = (struct fw_key){.name = "", .type = FW_SECTION, .keys = keys};
  map->key = whole;
  return check_section(arena, map, keys, "");
}

fw_status fw_set_default(struct fw_arena *arena, struct fw_node *section, const char *name,
                         const char *yaml) {
  const struct fw_key *key = nearest_key(section->key->keys, name);
  struct fw_node *value = NULL;
  FW_TRY(read_default(arena, section, key, yaml, &value));
  FW_TRY(check_value(arena, value, key, name, 0));
  fw_node_remove(section, fw_node_child(section, name));
  fw_node_append(arena, section, value);
  for (int64_t i = section->count - 1; i > 0 && section->items[i - 1]->key > key; i--) {
    section->items[i] = section->items[i - 1];
    section->items[i - 1] = value;
  }
  return FW_OK;
}

void fw_drop_key(struct fw_node *section, const char *name, const char *reason) {
  const struct fw_node *node = fw_node_child(section, name);
  if (node && !node->is_default)
    fw_warn("%s: %s has no effect: %s", node->place, name, reason);
  fw_node_remove(section, node);
}

static const char *first_change(struct fw_arena *arena, const struct fw_node *now,
                                const struct fw_node *before, bool lenient, const char *path) {
  if (lenient && now->key->may_change)
    return NULL;
  if (now->is_lone)
    return first_change(arena, now->items[0], before, lenient, path);
  if (!before || now->kind != before->kind || (now->kind == FW_LIST && now->count != before->count))
    return path;
  if (now->kind == FW_SCALAR) {
    const bool are_files = now->key->type & FW_FILE && now->quoted && before->quoted;
    return are_files || strcmp(now->text, before->text) == 0 ? NULL : path;
  }
  for (int64_t i = 0; i < now->count; i++) {
    const struct fw_node *item = now->items[i];
    const struct fw_node *earlier =
        now->kind == FW_MAP ? fw_node_child(before, item->name) : before->items[i];
    const char *change =
        first_change(arena, item, earlier, lenient,
                     item->kind == FW_SCALAR && now->kind == FW_LIST ? path : item_path(arena, path, now, i));
    if (change)
      return change;
  }
  for (int64_t i = 0; now->kind == FW_MAP && i < before->count; i++) {
    const char *name = before->items[i]->name;
    const struct fw_key *key = nearest_key(now->key->keys, name);
    if (!fw_node_child(now, name) && !(lenient && key->may_change && strcmp(key->name, name) == 0))
      return join(arena, path, name);
  }
  return NULL;
}

const char *fw_first_change(struct fw_arena *arena, const struct fw_node *now, const struct fw_node *before,
                            bool lenient) {
  return first_change(arena, now, before, lenient, "");
}
