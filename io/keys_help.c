// Tables of parameters in words.
#include "io/keys.h"

#include "io/text.h"

#include <string.h>

static const char *either(struct fw_arena *arena, const char *first, const char *second) {
  return *first ? fw_format(arena, "%s or %s", first, second) : second;
}

static const char *describe_item(struct fw_arena *arena, const struct fw_key *key) {
  const char *text = "";
  for (struct fw_span rest = fw_span_of(key->type & FW_WORD ? key->words : ""); rest.length;) {
    const struct fw_span word = fw_next_word(&rest);
    text = fw_format(arena, "%s%s%.*s", text, *text ? " | " : "", FW_SPAN_ARGS(word));
  }
  if (key->type & FW_FLAG)
    text = either(arena, text, "true | false");
  if (key->type & (FW_INTEGER | FW_NUMBER))
    text = either(arena, text,
                  fw_format(arena, "%s%s%s", key->type & FW_NUMBER ? "a number" : "a whole number",
                            key->range ? " in " : "", key->range ? key->range : ""));
  if (key->type & (FW_TEXT | FW_FILE))
    text = either(arena, text, key->type & FW_FILE ? "a file" : "text");
  if (key->short_for)
    text = either(arena, text, fw_format(arena, "its '%s' alone", key->short_for));
  if (key->type & (FW_SECTION | FW_NAMED))
    text = either(arena, text, key->type & FW_NAMED ? "sections under names of your own" : "a section");
  return text;
}

static const char *describe_list(struct fw_arena *arena, struct fw_length length, const char *item) {
  if (!length.most)
    return item;
  if (length.least == length.most)
    return fw_format(arena, "a list of %d, each %s", length.most, item);
  const char *count = length.most != FW_MANY ? fw_format(arena, " of %d to %d", length.least, length.most)
                      : length.least > 1     ? fw_format(arena, " of %d or more", length.least)
                                             : "";
  if (length.least > 1)
    return fw_format(arena, "a list%s, each %s", count, item);
  return length.most == 2 ? fw_format(arena, "%s, or a list of two such", item)
                          : fw_format(arena, "%s, or a list%s of such", item, count);
}

const char *fw_describe_key(struct fw_arena *arena, const struct fw_key *key) {
  return describe_list(arena, key->list, describe_list(arena, key->inner, describe_item(arena, key)));
}

static void print_section(FILE *to, const struct fw_key *keys, const char *prefix) {
  FW_LOCAL_ARENA(arena);
  for (const struct fw_key *key = keys; key->name; key++) {
    fprintf(to, "  %s%s: %s", prefix, key->name, fw_describe_key(&arena, key));
    if (key->unit)
      fprintf(to, " (%s)", key->unit);
    if (key->required)
      fputs("; required", to);
    else if (key->preset && strcmp(key->preset, "{}") != 0)
      fprintf(to, "; default %s", key->preset);
    fprintf(to, "%s\n      %s\n", key->may_change ? "; may change on --resume" : "", key->help);
    const char *step = key->type & FW_NAMED ? "NAME." : key->list.most && key->type == FW_SECTION ? "N." : "";
    if (key->keys)
      print_section(to, key->keys, fw_format(&arena, "%s%s.%s", prefix, key->name, step));
  }
}

void fw_print_keys(FILE *to, const struct fw_key *keys) {
  print_section(to, keys, "");
}
