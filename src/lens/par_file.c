#include "lens/par_file.h"

#include "core/counts.h"
#include "io/keys.h"

#include <string.h>

#define END_OF_FILE "fini finish"

bool lens_is_one_of(struct fw_span word, const char *names) {
  for (struct fw_span rest = fw_span_of(names); rest.length;) {
    const struct fw_span name = fw_next_word(&rest);
    const bool is_prefix = name.start[name.length - 1] == '*';
    const size_t length = name.length - is_prefix;
    if ((is_prefix ? word.length >= length : word.length == length) &&
        memcmp(word.start, name.start, length) == 0)
      return true;
  }
  return false;
}

fw_status lens_refuse_near_miss(struct fw_span word, const char *names, const char *place) {
  if (lens_is_one_of(word, names))
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  struct fw_span nearest = {0};
  int fewest_edits = 3;
  for (struct fw_span rest = fw_span_of(names); rest.length;) {
    struct fw_span name = fw_next_word(&rest), typed = word;
    if (name.start[name.length - 1] == '*')
      typed.length = (size_t)fw_min((int64_t)word.length, (int64_t)--name.length);
    const int edits = fw_edit_distance(fw_format(&arena, "%.*s", FW_SPAN_ARGS(typed)),
                                       fw_format(&arena, "%.*s", FW_SPAN_ARGS(name)));
    if (edits < fewest_edits && edits <= (int)name.length / 4) {
      fewest_edits = edits;
      nearest = name;
    }
  }
  return nearest.length
             ? fw_refuse("%s: '%.*s' looks like '%.*s'; correct it, or remove it if it is not meant to count",
                         place, FW_SPAN_ARGS(word), FW_SPAN_ARGS(nearest))
             : FW_OK;
}

fw_status lens_refuse_near_keywords(const struct lens_section *section, const char *keywords) {
  for (int64_t i = 0; i < section->line_count; i++)
    FW_TRY(lens_refuse_near_miss(section->lines[i].keyword, keywords, section->lines[i].place));
  return FW_OK;
}

// Inside a section such a word shows that its `end` is missing. Some names are keywords elsewhere, but not in
// a halo.
static bool starts_section(struct fw_span word, const struct lens_section *open) {
  return lens_is_one_of(word, LENS_HALO_SECTIONS " cosmolog* runmode " END_OF_FILE) ||
         (lens_is_one_of(open->name, LENS_HALO_SECTIONS " cosmolog*") &&
          lens_is_one_of(word, LENS_OTHER_SECTIONS));
}

fw_status lens_par_parse(struct fw_arena *arena, const char *text, const char *path,
                         struct lens_par_file *file) {
  *file = (struct lens_par_file){0};
  struct lens_section *open = NULL;
  struct fw_lines lines = {.rest = text};
  while (fw_next_line(&lines)) {
    const char *comment = memchr(lines.line.start, '#', lines.line.length);
    struct fw_span rest = {lines.line.start,
                           comment ? (size_t)(comment - lines.line.start) : lines.line.length};
    const struct fw_span word = fw_next_word(&rest);
    if (word.length == 0)
      continue;
    const char *place = fw_format(arena, "%s:%ld", path, lines.number);
    if (fw_span_is(word, "end")) {
      open = NULL;
    } else if (open && starts_section(word, open)) {
      return fw_refuse("%s: '%.*s' comes before the `end` of the section '%.*s' that starts at %s", place,
                       FW_SPAN_ARGS(word), FW_SPAN_ARGS(open->name), open->place);
    } else if (open) {
      *FW_APPEND(arena, open->lines, open->line_count) = (struct lens_line){word, fw_trim(rest), place};
    } else if (lens_is_one_of(word, END_OF_FILE)) {
      return FW_OK;
    } else {
      open = FW_APPEND(arena, file->sections, file->section_count);
      *open = (struct lens_section){word, place};
    }
  }
  if (open)
    return fw_refuse(
        "%s:%ld: the file ends inside the section '%.*s' that starts at %s; it may have been cut short", path,
        lines.number, FW_SPAN_ARGS(open->name), open->place);
  return fw_refuse("%s:%ld: the file ends without `fini`; it may have been cut short", path, lines.number);
}

const struct lens_line *lens_par_line(const struct lens_section *section, const char *keywords) {
  for (int64_t i = section ? section->line_count - 1 : -1; i >= 0; i--)
    if (lens_is_one_of(section->lines[i].keyword, keywords))
      return &section->lines[i];
  return NULL;
}

struct fw_span lens_par_word(const struct lens_line *line, int index) {
  struct fw_span rest = line->values, word = fw_next_word(&rest);
  for (int i = 0; i < index; i++)
    word = fw_next_word(&rest);
  return word;
}

fw_status lens_par_value(const struct lens_line *line, int index, double *value) {
  if (!line)
    return FW_OK;
  const struct fw_span word = lens_par_word(line, index);
  if (word.length == 0)
    return fw_refuse("%s: %.*s needs %d value%s", line->place, FW_SPAN_ARGS(line->keyword), index + 1,
                     index ? "s" : "");
  if (!fw_parse_number(word, value))
    return fw_refuse("%s: %.*s takes a number such as 0.82 or 1.5e3, not '%.*s'", line->place,
                     FW_SPAN_ARGS(line->keyword), FW_SPAN_ARGS(word));
  return FW_OK;
}

fw_status lens_par_number(const struct lens_section *section, const char *keywords, double *value) {
  return lens_par_value(lens_par_line(section, keywords), 0, value);
}

const char *lens_par_place(const struct lens_section *section, const char *keywords) {
  const struct lens_line *line = lens_par_line(section, keywords);
  return line ? line->place : section->place;
}
