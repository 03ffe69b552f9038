#include "core/arena.h"

#include "core/log.h"
#include "core/ranks.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct fw_owned {
  struct fw_owned *older;
  void *resource;
  void (*release)(void *);
};

static void *or_abort(void *memory, double bytes) {
  if (!memory)
    fw_abort(fw_fail("out of host memory: %s more was needed", fw_bytes_label(bytes).text));
  return memory;
}

void fw_arena_adopt(struct fw_arena *arena, void *resource, void (*release)(void *)) {
  struct fw_owned *owned = or_abort(malloc(sizeof *owned), sizeof *owned);
  *owned = (struct fw_owned){arena->newest, resource, release};
  arena->newest = owned;
}

void fw_ask_for_huge_pages(void *memory, size_t bytes) {
  const size_t skipped = -(uintptr_t)memory % FW_HUGE_PAGE;
  if (bytes >= skipped + FW_HUGE_PAGE)
    madvise((char *)memory + skipped, (bytes - skipped) / FW_HUGE_PAGE * FW_HUGE_PAGE, MADV_HUGEPAGE);
}

void *fw_allocate(struct fw_arena *arena, size_t count, size_t size) {
  void *memory = or_abort(calloc(count ? count : 1, size ? size : 1), (double)count * (double)size);
  fw_arena_adopt(arena, memory, free);
  fw_ask_for_huge_pages(memory, count * size);
  return memory;
}

void *fw_grow(struct fw_arena *arena, void *items, int64_t count, size_t size) {
  // The capacity is the next power of two, so it need not be stored.
  if (count & (count - 1))
    return items;
  void *larger = fw_allocate(arena, count ? 2 * (size_t)count : 1, size);
  return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

char *fw_format(struct fw_arena *arena, const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  fw_arena_adopt(arena, or_abort(length < 0 ? NULL : text, (double)strlen(format)), free);
  return text;
}

static void release_printing(void *resource) {
  struct fw_printing *printing = resource;
  if (printing->stream)
    fclose(printing->stream);
  free(printing->text);
}

struct fw_printing *fw_start_printing(struct fw_arena *arena) {
  struct fw_printing *printing = FW_NEW(arena, struct fw_printing, 1);
  printing->stream = or_abort(open_memstream(&printing->text, &printing->length), BUFSIZ);
  fw_arena_adopt(arena, printing, release_printing);
  return printing;
}

void fw_end_printing(struct fw_printing *printing) {
  const bool has_failed = ferror(printing->stream);
  or_abort(fclose(printing->stream) != 0 || has_failed ? NULL : printing->text, (double)printing->length);
  printing->stream = NULL;
}

void fw_arena_free(struct fw_arena *arena) {
  while (arena->newest) {
    struct fw_owned *owned = arena->newest;
    arena->newest = owned->older;
    owned->release(owned->resource);
    free(owned);
  }
}

static void release_arena(void *arena) {
  fw_arena_free(arena);
}

struct fw_arena *fw_inner_arena(struct fw_arena *outer) {
  struct fw_arena *inner = FW_NEW(outer, struct fw_arena, 1);
  fw_arena_adopt(outer, inner, release_arena);
  return inner;
}
