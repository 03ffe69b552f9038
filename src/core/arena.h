// An owner of host memory and other resources that all end together, so that error paths need no clean-up.
#pragma once

#include "core/status.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Starts zeroed. Not for use from several threads at once.
struct fw_arena {
  struct fw_owned *newest;
};

// Zeroed memory. Running out of it ends the job, so the result is never NULL.
void *fw_allocate(struct fw_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define FW_NEW(arena, type, count) ((type *)fw_allocate(arena, (size_t)(count), sizeof(type)))

// A hint, for the whole ones within the memory: faults on small pages take longer than most first uses of it.
enum { FW_HUGE_PAGE = 2 << 20 };
void fw_ask_for_huge_pages(void *memory, size_t bytes);

// Returns `items`, or a larger copy, with room for one more than `count`. Start from NULL and 0.
void *fw_grow(struct fw_arena *arena, void *items, int64_t count, size_t size)
    __attribute__((returns_nonnull));

// Lengthens a list by one zeroed item, and is that item's address until the next append.
#define FW_APPEND(arena, items, count)                                                                       \
  ((items) = fw_grow(arena, (void *)(items), count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

char *fw_format(struct fw_arena *arena, const char *format, ...) FW_PRINTF(2)
    __attribute__((returns_nonnull));

// A long text, printed to `stream` piece by piece. `text` and `length` are set by fw_end_printing.
struct fw_printing {
  FILE *stream;
  char *text;
  size_t length;
};
struct fw_printing *fw_start_printing(struct fw_arena *arena) __attribute__((returns_nonnull));
void fw_end_printing(struct fw_printing *printing);

// Has fw_arena_free call release(resource). The newest resource is released first.
void fw_arena_adopt(struct fw_arena *arena, void *resource, void (*release)(void *));

// Leaves the arena empty and ready for use.
void fw_arena_free(struct fw_arena *arena);

// An arena that ends with `outer` at the latest: for one thread, or for what is freed sooner.
struct fw_arena *fw_inner_arena(struct fw_arena *outer) __attribute__((returns_nonnull));

// Declares an arena that is freed when its block ends.
#define FW_LOCAL_ARENA(name) __attribute__((cleanup(fw_arena_free))) struct fw_arena name = {0}
