// The syntax of a Lenstool .par file: sections of `keyword values` lines. It knows nothing of their meaning.
#pragma once

#include "core/arena.h"
#include "io/text.h"

#define LENS_HALO_SECTIONS "potent* potfile*"
#define LENS_OTHER_SECTIONS                                                                                  \
  "runmode grille* grid* cosmolog* champ field image* limit* cosmolimit cline grande source observ* "        \
  "cleanlens shapemodel shapelimit vfield*"

struct lens_line {
  struct fw_span keyword, values;
  const char *place; // "model.par:12"
};

struct lens_section {
  struct fw_span name;
  const char *place;
  struct lens_line *lines;
  int64_t line_count;
};

struct lens_par_file {
  struct lens_section *sections;
  int64_t section_count;
};

// The result points into the text.
fw_status lens_par_parse(struct fw_arena *arena, const char *text, const char *path,
                         struct lens_par_file *file);

// Whether the word is one of the blank-separated names. A name that ends in * matches by prefix.
bool lens_is_one_of(struct fw_span word, const char *names);

// Lenstool passes over a misspelt word, but its author may have meant it; either reading could give a wrong
// model. So a word that is nearly one of the names, and is none of them, is refused.
fw_status lens_refuse_near_miss(struct fw_span word, const char *names, const char *place);
fw_status lens_refuse_near_keywords(const struct lens_section *section, const char *keywords);

// The last line with one of the keywords, or NULL. The section may be NULL.
const struct lens_line *lens_par_line(const struct lens_section *section, const char *keywords);

// A line's value number `index`, from 0. A NULL line leaves `value` as it is.
fw_status lens_par_value(const struct lens_line *line, int index, double *value);
struct fw_span lens_par_word(const struct lens_line *line, int index);

// The first value of the last line with one of the keywords.
fw_status lens_par_number(const struct lens_section *section, const char *keywords, double *value);

// That line's place, or else the section's.
const char *lens_par_place(const struct lens_section *section, const char *keywords);
