#include "io/contents.h"

#include "core/checksum.h"
#include "core/counts.h"

#include <math.h>
#include <string.h>

static int words_in(enum fw_element element) {
  return element == FW_COMPLEX128 || element == FW_COMPLEX64 ? 2 : 1;
}

static size_t word_bytes(enum fw_element element) {
  return element == FW_FLOAT32 || element == FW_COMPLEX64 || element == FW_INT32 || element == FW_UINT32 ? 4
                                                                                                         : 8;
}

size_t fw_element_bytes(enum fw_element element) {
  return word_bytes(element) * (size_t)words_in(element);
}

void fw_add_array(struct fw_contents *contents, struct fw_array array) {
  *FW_APPEND(contents->arena, contents->arrays, contents->array_count) = array;
}

void fw_add_column(struct fw_contents *contents, const char *path, const char *units, const char *description,
                   const double *values, int64_t count) {
  fw_add_array(contents, (struct fw_array){path, units, description, FW_FLOAT64, .axes = 1, .shape = {count},
                                           .data = (void *)values});
}

void fw_add_attribute(struct fw_contents *contents, struct fw_attribute attribute) {
  const size_t bytes =
      (size_t)(fw_max(attribute.rows, 1) * fw_max(attribute.count, 1)) * fw_element_bytes(attribute.element);
  attribute.values = memcpy(fw_allocate(contents->arena, 1, bytes), attribute.values, bytes);
  *FW_APPEND(contents->arena, contents->attributes, contents->attribute_count) = attribute;
}

void fw_add_number(struct fw_contents *contents, const char *object, const char *name, double value) {
  fw_add_attribute(contents, (struct fw_attribute){object, name, FW_FLOAT64, 0, &value});
}

void fw_add_integer(struct fw_contents *contents, const char *object, const char *name, int64_t value) {
  fw_add_attribute(contents, (struct fw_attribute){object, name, FW_INT64, 0, &value});
}

void fw_add_text(struct fw_contents *contents, const char *object, const char *name, const char *text) {
  text = fw_format(contents->arena, "%s", text);
  fw_add_attribute(contents, (struct fw_attribute){object, name, FW_STRING, 0, &text});
}

double fw_contents_bytes(const struct fw_contents *contents) {
  double bytes = 0;
  for (int64_t i = 0; i < contents->array_count; i++) {
    const struct fw_array *array = &contents->arrays[i];
    const struct fw_box whole = fw_whole_box(array);
    bytes += (double)fw_box_size(&whole, array->axes) * (double)fw_element_bytes(array->element);
  }
  return bytes;
}

struct fw_box fw_whole_box(const struct fw_array *array) {
  struct fw_box box = {0};
  memcpy(box.count, array->shape, sizeof box.count);
  return box;
}

struct fw_box fw_held_box(const struct fw_array *array) {
  return array->holding == FW_SPLIT ? array->owned : fw_whole_box(array);
}

int64_t fw_box_size(const struct fw_box *box, int axes) {
  int64_t size = 1;
  for (int axis = 0; axis < axes; axis++)
    size *= box->count[axis];
  return size;
}

bool fw_next_piece(const struct fw_box *box, int axes, int64_t most_elements, struct fw_box *piece) {
  const bool is_first = piece->count[0] == 0;
  if (axes == 0) {
    piece->count[0] = 1;
    return is_first;
  }
  int64_t slice = fw_box_size(box, axes);
  if (slice == 0)
    return false;
  // Axes before `cut` go one index at a time, and those after it whole.
  int cut = 0;
  for (slice /= box->count[0]; slice > most_elements; slice /= box->count[cut])
    cut++;
  if (is_first) {
    *piece = *box;
    for (int axis = 0; axis < cut; axis++)
      piece->count[axis] = 1;
  } else {
    int axis = cut;
    for (; axis >= 0; axis--) {
      piece->start[axis] += piece->count[axis];
      if (piece->start[axis] < box->start[axis] + box->count[axis])
        break;
      piece->start[axis] = box->start[axis];
    }
    if (axis < 0)
      return false;
  }
  piece->count[cut] = fw_min(most_elements / slice, box->start[cut] + box->count[cut] - piece->start[cut]);
  return true;
}

uint64_t fw_box_checksum(const struct fw_array *array, const struct fw_box *box, const void *data) {
  // The box lies in the file in runs: its trailing whole axes, and one more.
  int64_t run = 1;
  for (int axis = array->axes - 1; axis >= 0; axis--) {
    run *= box->count[axis];
    if (box->count[axis] != array->shape[axis])
      break;
  }
  const int words = words_in(array->element);
  uint64_t sum = 0;
  for (struct fw_box piece = {0}; fw_next_piece(box, array->axes, run, &piece);) {
    int64_t first = 0;
    for (int axis = 0; axis < array->axes; axis++)
      first = first * array->shape[axis] + piece.start[axis];
    sum += fw_checksum(data, word_bytes(array->element), first * words, run * words);
    data = (const char *)data + (size_t)run * fw_element_bytes(array->element);
  }
  return sum;
}

bool fw_is_finite(enum fw_element element, const void *data, int64_t count) {
  const bool are_doubles = element == FW_FLOAT64 || element == FW_COMPLEX128;
  if (!are_doubles && element != FW_FLOAT32 && element != FW_COMPLEX64)
    return true;
  int others = 0;
#pragma omp parallel for simd reduction(| : others) if (parallel : count > 250000)
  for (int64_t i = 0; i < count * words_in(element); i++)
    others |= are_doubles ? !isfinite(((const double *)data)[i]) : !isfinite(((const float *)data)[i]);
  return !others;
}
