#include "io/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

struct fw_span fw_span_of(const char *text) {
  return (struct fw_span){text, strlen(text)};
}

struct fw_span fw_trim(struct fw_span span) {
  for (; span.length && is_blank(span.start[0]); span.length--)
    span.start++;
  while (span.length && is_blank(span.start[span.length - 1]))
    span.length--;
  return span;
}

bool fw_span_starts(struct fw_span span, const char *prefix) {
  return span.length >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

bool fw_span_is(struct fw_span span, const char *text) {
  return span.length == strlen(text) && fw_span_starts(span, text);
}

struct fw_span fw_next_word(struct fw_span *rest) {
  *rest = fw_trim(*rest);
  struct fw_span word = {rest->start, 0};
  while (word.length < rest->length && !is_blank(word.start[word.length]))
    word.length++;
  *rest = (struct fw_span){rest->start + word.length, rest->length - word.length};
  return word;
}

int fw_word_index(const char *words, const char *text) {
  struct fw_span rest = fw_span_of(words);
  for (int index = 0; rest.length; index++) {
    const struct fw_span word = fw_next_word(&rest);
    if (strlen(text) == word.length && strncasecmp(word.start, text, word.length) == 0)
      return index;
  }
  return -1;
}

bool fw_next_line(struct fw_lines *lines) {
  if (!*lines->rest)
    return false;
  lines->line = (struct fw_span){lines->rest, strcspn(lines->rest, "\r\n")};
  lines->rest += lines->line.length;
  lines->rest += *lines->rest == '\r';
  lines->rest += *lines->rest == '\n';
  lines->number++;
  return true;
}

bool fw_parse_number(struct fw_span span, double *value) {
  char text[128];
  if (span.length == 0 || span.length >= sizeof text)
    return false;
  static const char typeset_minus[] = "\u2212"; // as in tables copied from a paper
  size_t length = 0;
  for (size_t i = 0; i < span.length; i++) {
    const char c = span.start[i];
    if (c == 'e' || c == 'E' || c == 'd' || c == 'D') {
      text[length++] = 'e';
    } else if ((c >= '0' && c <= '9') || c == '.' || c == '+' || c == '-') {
      text[length++] = c;
    } else if (fw_span_starts((struct fw_span){span.start + i, span.length - i}, typeset_minus)) {
      text[length++] = '-';
      i += strlen(typeset_minus) - 1;
    } else {
      return false;
    }
  }
  text[length] = 0;
  char *end = NULL;
  *value = strtod(text, &end);
  return *end == 0 && isfinite(*value);
}

bool fw_parse_numbers(const char *text, char separator, double *values, int count) {
  for (int i = 0; i < count; i++) {
    const char *end = strchrnul(text, i < count - 1 ? separator : 0);
    if (!fw_parse_number(fw_trim((struct fw_span){text, (size_t)(end - text)}), &values[i]))
      return false;
    text = end + (*end != 0);
  }
  return true;
}

struct fw_label fw_number_label(double value) {
  struct fw_label label;
  if (isinf(value)) {
    snprintf(label.text, sizeof label.text, "%s.inf", value < 0 ? "-" : "");
    return label;
  }
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(label.text, sizeof label.text, "%.*g", digits, value);
    if (strtod(label.text, NULL) == value)
      break;
  }
  // YAML 1.1 takes 1e-09 for text.
  if (strchr(label.text, 'e') && !strchr(label.text, '.'))
    snprintf(label.text, sizeof label.text, "%.1e", value);
  return label;
}
