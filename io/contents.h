// What an HDF5 file holds, as a list: the form in which solvers describe their state and their results.
#pragma once

#include "core/arena.h"

#include <stdbool.h>

enum { FW_MOST_AXES = 8 };

enum fw_element {
  FW_FLOAT64,
  FW_FLOAT32,
  FW_COMPLEX128,
  FW_COMPLEX64,
  FW_INT64,
  FW_INT32,
  FW_UINT64,
  FW_UINT32,
  FW_STRING, // a `const char *`; in whole arrays of results and in attributes only
};

size_t fw_element_bytes(enum fw_element element);

struct fw_box {
  int64_t start[FW_MOST_AXES], count[FW_MOST_AXES];
};

enum fw_holding {
  FW_WHOLE,    // `data` holds it all, the same on every rank; only rank 0's is written
  FW_SPLIT,    // each rank holds the box `owned`, in `data` or behind `get` and `put`
  FW_STREAMED, // created empty, and filled through fw_h5_write
};

// Copies a box of global indices, inside `owned`, between the solver's layout and a buffer in file order.
// It is called for pieces of at most 16 MB, a different number of times on each rank: it cannot be
// collective.
typedef fw_status fw_box_copy(void *context, const struct fw_box *box, void *buffer);

struct fw_array {
  const char *path, *units, *description;
  enum fw_element element;
  int axes; // 0 for a scalar
  int64_t shape[FW_MOST_AXES];
  const char *scales[FW_MOST_AXES]; // the path of each axis's coordinates, where it has them
  enum fw_holding holding;
  struct fw_box owned;
  void *data; // on the host, in file order
  fw_box_copy *get, *put;
  void *context;
  bool may_be_infinite; // state that is not finite is otherwise refused
};

struct fw_attribute {
  const char *object, *name; // a group that is not there is made
  enum fw_element element;
  int count; // 0 for a scalar
  const void *values;
  int rows; // above 0, the values are [rows][count]
};

// Start with {.arena = arena}. Arrays keep their pointers; attributes copy their values.
struct fw_contents {
  struct fw_arena *arena;
  struct fw_array *arrays;
  struct fw_attribute *attributes;
  int64_t array_count, attribute_count;
};

void fw_add_array(struct fw_contents *contents, struct fw_array array);

// A whole array of doubles with one axis.
void fw_add_column(struct fw_contents *contents, const char *path, const char *units, const char *description,
                   const double *values, int64_t count);

void fw_add_attribute(struct fw_contents *contents, struct fw_attribute attribute);
void fw_add_number(struct fw_contents *contents, const char *object, const char *name, double value);
void fw_add_integer(struct fw_contents *contents, const char *object, const char *name, int64_t value);
void fw_add_text(struct fw_contents *contents, const char *object, const char *name, const char *text);

double fw_contents_bytes(const struct fw_contents *contents);

// All of an array; and the part of it that this rank holds.
struct fw_box fw_whole_box(const struct fw_array *array);
struct fw_box fw_held_box(const struct fw_array *array);
int64_t fw_box_size(const struct fw_box *box, int axes);

// Cuts a box into pieces of at most `most_elements` that follow each other in its file order. Start with a
// zeroed piece; returns false after the last.
bool fw_next_piece(const struct fw_box *box, int axes, int64_t most_elements, struct fw_box *piece);

// This box's share of the array's checksum. Shares add up, wrapping, however the array is cut.
uint64_t fw_box_checksum(const struct fw_array *array, const struct fw_box *box, const void *data);

bool fw_is_finite(enum fw_element element, const void *data, int64_t count);
