#include "io/yaml_text.h"

#include "io/files.h"

#include <stdio.h>
#include <yaml.h>

// Far above real use. They bound the time and memory that a file can cost, through aliases too.
enum { MOST_DEPTH = 32, MOST_NODES = 1000000, MOST_KEYS_IN_MAP = 4096, MOST_ANCHORS = 4096 };

struct anchor {
  const char *name;
  const struct fw_node *node;
};

struct reader {
  struct fw_arena *arena;
  yaml_parser_t parser;
  yaml_event_t event;
  const char *text;
  struct fw_node origin; // of the latest event
  const char *path;      // NULL where lines are not counted
  size_t line;
  struct anchor *anchors;
  int64_t anchor_count, node_count;
};

static void move_to_line(struct reader *reader, size_t line_from_0) {
  if (reader->path && reader->line != line_from_0 + 1)
    reader->origin.place = fw_format(reader->arena, "%s:%zu", reader->path, line_from_0 + 1);
  reader->line = line_from_0 + 1;
}

static fw_status refuse_syntax(struct reader *reader) {
  const yaml_parser_t *parser = &reader->parser;
  if (parser->error == YAML_READER_ERROR) {
    size_t line = 0;
    for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
      line += reader->text[i] == '\n';
    move_to_line(reader, line);
    return fw_refuse("%s: not UTF-8 text (%s); save the file as UTF-8", reader->origin.place,
                     parser->problem);
  }
  move_to_line(reader, parser->problem_mark.line);
  const bool at_tab = parser->buffer.pointer && *parser->buffer.pointer == '\t';
  return fw_refuse("%s: not valid YAML: %s%s%s%s", reader->origin.place,
                   parser->problem ? parser->problem : "out of memory", parser->context ? " " : "",
                   parser->context ? parser->context : "", at_tab ? "; indent with spaces, not tabs" : "");
}

static fw_status next_event(struct reader *reader) {
  yaml_event_delete(&reader->event);
  if (!yaml_parser_parse(&reader->parser, &reader->event))
    return refuse_syntax(reader);
  move_to_line(reader, reader->event.start_mark.line);
  return FW_OK;
}

static fw_status new_node(struct reader *reader, enum fw_node_kind kind, int depth, struct fw_node **node) {
  if (depth > MOST_DEPTH)
    return fw_refuse("%s: nested more than %d deep", reader->origin.place, MOST_DEPTH);
  if (++reader->node_count > MOST_NODES)
    return fw_refuse("%s: more than %d values", reader->origin.place, MOST_NODES);
  *node = fw_node_create(reader->arena, kind, &reader->origin);
  return FW_OK;
}

static fw_status copy_node(struct reader *reader, const struct fw_node *from, int depth,
                           struct fw_node **copy) {
  FW_TRY(new_node(reader, from->kind, depth, copy));
  (*copy)->name = from->name;
  (*copy)->text = from->text;
  (*copy)->quoted = from->quoted;
  for (int64_t i = 0; i < from->count; i++) {
    struct fw_node *item = NULL;
    FW_TRY(copy_node(reader, from->items[i], depth + 1, &item));
    fw_node_append(reader->arena, *copy, item);
  }
  return FW_OK;
}

// An anchor is known only once its node is whole, so no alias can make a cycle.
static fw_status read_alias(struct reader *reader, int depth, struct fw_node **node) {
  const char *name = (const char *)reader->event.data.alias.anchor;
  for (int64_t i = reader->anchor_count - 1; i >= 0; i--)
    if (strcmp(reader->anchors[i].name, name) == 0)
      return copy_node(reader, reader->anchors[i].node, depth, node);
  return fw_refuse("%s: *%s names no complete value before it", reader->origin.place, name);
}

static fw_status read_node(struct reader *reader, int depth, struct fw_node **node);

static fw_status read_entry(struct reader *reader, int depth, const struct fw_node *map,
                            struct fw_node **item) {
  struct fw_node *key = NULL;
  FW_TRY(read_node(reader, depth, &key));
  if (key->kind != FW_SCALAR || !*key->text)
    return fw_refuse("%s: a key must be a name", key->place);
  if (map->count == MOST_KEYS_IN_MAP)
    return fw_refuse("%s: more than %d keys in one section", key->place, MOST_KEYS_IN_MAP);
  const struct fw_node *earlier = fw_node_child(map, key->text);
  if (earlier)
    return fw_refuse("%s: the key '%s' is repeated; it was first given at %s", key->place, key->text,
                     earlier->place);
  FW_TRY(next_event(reader));
  FW_TRY(read_node(reader, depth, item));
  (*item)->name = key->text;
  (*item)->place = key->place;
  return FW_OK;
}

static fw_status read_items(struct reader *reader, int depth, struct fw_node *parent) {
  for (;;) {
    FW_TRY(next_event(reader));
    if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT)
      return FW_OK;
    struct fw_node *item = NULL;
    FW_TRY(parent->kind == FW_MAP ? read_entry(reader, depth, parent, &item)
                                  : read_node(reader, depth, &item));
    fw_node_append(reader->arena, parent, item);
  }
}

// Reads the node that the latest event starts.
static fw_status read_node(struct reader *reader, int depth, struct fw_node **node) {
  const yaml_event_t *event = &reader->event;
  if (event->type == YAML_ALIAS_EVENT)
    return read_alias(reader, depth, node);
  const bool is_scalar = event->type == YAML_SCALAR_EVENT, is_map = event->type == YAML_MAPPING_START_EVENT;
  const yaml_char_t *anchor = is_scalar ? event->data.scalar.anchor
                              : is_map  ? event->data.mapping_start.anchor
                                        : event->data.sequence_start.anchor;
  const char *anchor_name = anchor ? fw_format(reader->arena, "%s", anchor) : NULL;
  FW_TRY(new_node(reader, is_scalar ? FW_SCALAR : is_map ? FW_MAP : FW_LIST, depth, node));
  if (is_scalar) {
    (*node)->text = fw_format(reader->arena, "%s", event->data.scalar.value);
    (*node)->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
  } else {
    FW_TRY(read_items(reader, depth + 1, *node));
  }
  if (!anchor_name)
    return FW_OK;
  if (reader->anchor_count == MOST_ANCHORS)
    return fw_refuse("%s: more than %d anchors", (*node)->place, MOST_ANCHORS);
  *FW_APPEND(reader->arena, reader->anchors, reader->anchor_count) = (struct anchor){anchor_name, *node};
  return FW_OK;
}

// Leaves `root` alone where the text has no document.
static fw_status read_stream(struct reader *reader, struct fw_node **root) {
  FW_TRY(next_event(reader));
  FW_TRY(next_event(reader));
  if (reader->event.type == YAML_STREAM_END_EVENT)
    return FW_OK;
  FW_TRY(next_event(reader));
  FW_TRY(read_node(reader, 0, root));
  FW_TRY(next_event(reader));
  FW_TRY(next_event(reader));
  if (reader->event.type != YAML_STREAM_END_EVENT)
    return fw_refuse("%s: a second YAML document starts here; a file holds one case", reader->origin.place);
  return FW_OK;
}

static fw_status read_text(struct reader *reader, struct fw_node **root) {
  if (!yaml_parser_initialize(&reader->parser))
    return fw_fail("out of host memory while reading %s", reader->origin.place);
  yaml_parser_set_input_string(&reader->parser, (const unsigned char *)reader->text, strlen(reader->text));
  const fw_status status = read_stream(reader, root);
  yaml_event_delete(&reader->event);
  yaml_parser_delete(&reader->parser);
  return status;
}

fw_status fw_yaml_read_file(struct fw_arena *arena, const char *text, const char *path,
                            struct fw_node **root) {
  struct reader reader = {.arena = arena,
                          .text = text,
                          .path = path,
                          .origin = {.place = path, .folder = fw_folder_of(arena, path)}};
  *root = fw_node_create(arena, FW_MAP, &reader.origin);
  FW_TRY(read_text(&reader, root));
  (*root)->place = path;
  return FW_OK;
}

fw_status fw_yaml_read_value(struct fw_arena *arena, const char *text, const struct fw_node *origin,
                             struct fw_node **value) {
  struct reader reader = {.arena = arena, .text = text, .origin = *origin};
  *value = fw_node_create(arena, FW_SCALAR, origin);
  (*value)->text = "";
  return read_text(&reader, value);
}

// A value that turns out to be a section keeps its place in it under the name "", for fw_check_keys to
// settle.
static void make_section(struct fw_arena *arena, struct fw_node *node) {
  struct fw_node *value = FW_NEW(arena, struct fw_node, 1);
  *value = *node;
  value->name = "";
  node->kind = FW_MAP;
  node->text = NULL;
  if (!fw_node_is_null(value))
    fw_node_append(arena, node, value);
}

fw_status fw_yaml_override(struct fw_arena *arena, struct fw_node *root, const char *assignment) {
  const struct fw_node origin = {.place = fw_format(arena, "command line (%.200s)", assignment),
                                 .folder = "."};
  char *path = fw_format(arena, "%.*s", (int)strcspn(assignment, "="), assignment);
  struct fw_node *value = NULL, *parent = root, *node = root;
  FW_TRY(fw_yaml_read_value(arena, strchr(assignment, '=') + 1, &origin, &value));
  if (value->kind == FW_SCALAR && !value->quoted && !*value->text)
    return fw_refuse("%s: no value after the '='; write null to remove the key", origin.place);
  for (int depth = 0; path; depth++) {
    const char *name = strsep(&path, ".");
    if (!*name || depth == MOST_DEPTH)
      return fw_refuse("%s: not a key path such as grid.size", origin.place);
    parent = node;
    if (parent->kind != FW_LIST && parent->count == 0 && strspn(name, "0123456789") == strlen(name))
      return fw_refuse("%s: the case has no list there to pick an item from; give the whole list",
                       origin.place);
    if (parent->kind == FW_SCALAR)
      make_section(arena, parent);
    node = fw_node_child(parent, name);
    if (!node && parent->kind == FW_LIST)
      return fw_refuse("%s: the list has no item '%s'; it has %ld, numbered from 0", origin.place, name,
                       parent->count);
    if (!node) {
      node = fw_node_create(arena, FW_MAP, &origin);
      node->name = name;
      fw_node_append(arena, parent, node);
    }
  }
  // In a section the null stays until the keys are checked, so that a misspelt one is still caught.
  if (fw_node_is_null(value) && parent->kind == FW_LIST) {
    fw_node_remove(parent, node);
  } else {
    value->name = node->name;
    *node = *value;
  }
  return FW_OK;
}

// Returns the node's number in the document, or 0 on failure.
static int add_to_document(yaml_document_t *document, const struct fw_node *node, int depth) {
  if (node->is_lone)
    return add_to_document(document, node->items[0], depth);
  if (node->kind == FW_SCALAR)
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)node->text, -1,
                                    node->quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE);
  const bool is_flat = node->count == 0 || node->items[0]->kind != FW_MAP;
  const int parent =
      node->kind == FW_MAP
          ? yaml_document_add_mapping(document, NULL,
                                      depth < 2 ? YAML_BLOCK_MAPPING_STYLE : YAML_FLOW_MAPPING_STYLE)
          : yaml_document_add_sequence(document, NULL,
                                       is_flat ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
  for (int64_t i = 0; parent && i < node->count; i++) {
    const yaml_char_t *name = (const yaml_char_t *)node->items[i]->name;
    const int key =
        node->kind == FW_MAP ? yaml_document_add_scalar(document, NULL, name, -1, YAML_ANY_SCALAR_STYLE) : 1;
    const int item = key ? add_to_document(document, node->items[i], depth + 1) : 0;
    if (!item || !(node->kind == FW_MAP ? yaml_document_append_mapping_pair(document, parent, key, item)
                                        : yaml_document_append_sequence_item(document, parent, item)))
      return 0;
  }
  return parent;
}

fw_status fw_yaml_write(struct fw_arena *arena, const struct fw_node *root, char **text) {
  yaml_emitter_t emitter;
  yaml_document_t document;
  struct fw_printing *printing = fw_start_printing(arena);
  if (!yaml_emitter_initialize(&emitter) || !yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1))
    return fw_fail("out of host memory while recording the case");
  yaml_emitter_set_output_file(&emitter, printing->stream);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  const bool is_whole = add_to_document(&document, root, 0);
  const bool written = is_whole && yaml_emitter_dump(&emitter, &document); // which deletes the document
  if (!is_whole)
    yaml_document_delete(&document);
  yaml_emitter_delete(&emitter);
  fw_end_printing(printing);
  *text = printing->text;
  return written ? FW_OK
                 : fw_refuse("%s: the case names a path that is not UTF-8 text; rename it", root->place);
}
