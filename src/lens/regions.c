#include "lens/regions.h"

#include "io/files.h"

#include <stdio.h>

struct vertex {
  char text[56];
};

// Printing numbers is the slow part, so threads share it.
static const struct vertex *print_vertices(struct fw_arena *arena, const double *x, const double *y,
                                           int64_t count, const struct lens_reference *reference) {
  struct vertex *vertices = FW_NEW(arena, struct vertex, count);
#pragma omp parallel for if (count > 1000)
  for (int64_t i = 0; i < count; i++) {
    double along = x[i], across = y[i];
    if (reference->is_set)
      lens_frame_to_sky(reference, x[i], y[i], &along, &across);
    snprintf(vertices[i].text, sizeof vertices[i].text, "%.9f,%.9f", along, across);
  }
  return vertices;
}

// DS9 has no open curve, so an open line is a polygon that comes back the way it went.
fw_status lens_write_regions(const char *path, const struct lens_lines *lines,
                             const struct lens_reference *reference, bool caustics) {
  FW_LOCAL_ARENA(arena);
  const struct vertex *vertices =
      print_vertices(&arena, caustics ? lines->caustic_x : lines->x, caustics ? lines->caustic_y : lines->y,
                     lines->count, reference);
  struct fw_printing *regions = fw_start_printing(&arena);
  FILE *stream = regions->stream;
  fprintf(stream, "# Region file format: DS9 version 4.1\nglobal color=%s\n%s\n", caustics ? "yellow" : "red",
          reference->is_set ? "fk5" : "linear");
  for (int64_t first = 0, last = 0; first < lines->count; first = ++last) {
    while (last + 1 < lines->count && lines->line[last + 1] == lines->line[first])
      last++;
    const bool is_closed = lines->x[first] == lines->x[last] && lines->y[first] == lines->y[last];
    for (int64_t i = first; i < (is_closed ? last : 2 * last - first + 1); i++) {
      fputs(i == first ? "polygon(" : ",", stream);
      fputs(vertices[i <= last ? i : 2 * last - i].text, stream);
    }
    fputs(last > first ? ")\n" : "", stream);
  }
  fw_end_printing(regions);
  return fw_replace_file(path, regions->text, regions->length);
}
