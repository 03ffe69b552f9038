// Lines and numbers in users' text.
#pragma once

#include "core/log.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A stretch of a longer text; print it with "%.*s" and FW_SPAN_ARGS, which cuts a very long one short.
struct fw_span {
  const char *start;
  size_t length;
};
#define FW_SPAN_ARGS(span) (int)((span).length < 60 ? (span).length : 60), (span).start

struct fw_span fw_span_of(const char *text);
struct fw_span fw_trim(struct fw_span span);
bool fw_span_is(struct fw_span span, const char *text);
bool fw_span_starts(struct fw_span span, const char *prefix);

// Takes the next word, split off by blanks or tabs, from the front of `rest`. It is empty at the end.
struct fw_span fw_next_word(struct fw_span *rest);

// The place of `text` among blank-separated words, from 0, whatever its case; or -1.
int fw_word_index(const char *words, const char *text);

// Walks a text that ends in a NUL, with LF, CRLF or CR line ends. Start with {.rest = text}.
struct fw_lines {
  const char *rest;
  int64_t number; // of the latest line, from 1
  struct fw_span line;
};
bool fw_next_line(struct fw_lines *lines);

// A decimal number and nothing else, in C's or Fortran's (1.0D-3) style. False for nan, inf and overflow.
bool fw_parse_number(struct fw_span span, double *value);

// Whether the text is exactly `count` such numbers, as in 800x600 or 0,2.5.
bool fw_parse_numbers(const char *text, char separator, double *values, int count);

// The shortest text that reads back as `value`, in a form that every YAML reader takes for a number.
struct fw_label fw_number_label(double value);
