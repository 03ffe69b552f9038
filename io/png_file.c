#include "io/png_file.h"

#include "io/files.h"

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

struct fw_png {
  const char *path, *part;
  FILE *file;
  png_structp writer;
  png_infop header;
};

static void leave(png_structp writer, const char *message) {
  const struct fw_png *png = png_get_error_ptr(writer);
  fw_set_message("cannot write %s: %s", png->path, ferror(png->file) ? strerror(errno) : message);
  png_longjmp(writer, 1);
}

static void release(void *resource) {
  struct fw_png *png = resource;
  png_destroy_write_struct(&png->writer, &png->header);
  fclose(png->file);
  remove(png->part);
}

static fw_status write_header(struct fw_png *png, int64_t width, int64_t height) {
  if (setjmp(png_jmpbuf(png->writer)))
    return FW_FAILED;
  png_init_io(png->writer, png->file);
  // Compressing is most of the time that a picture takes, so only one filter is tried.
  png_set_filter(png->writer, 0, PNG_FILTER_UP);
  png_set_compression_level(png->writer, 3);
  png_set_IHDR(png->writer, png->header, (png_uint_32)width, (png_uint_32)height, 8, PNG_COLOR_TYPE_RGBA,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png->writer, png->header);
  return FW_OK;
}

fw_status fw_png_begin(struct fw_arena *arena, const char *path, int64_t width, int64_t height,
                       struct fw_png **png) {
  struct fw_png *self = *png = FW_NEW(arena, struct fw_png, 1);
  *self = (struct fw_png){path, fw_part_path(arena, path)};
  self->file = fopen(self->part, "wbe");
  if (!self->file)
    return fw_fail("cannot create %s: %s", path, strerror(errno));
  fw_arena_adopt(arena, self, release);
  self->writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, self, leave, NULL);
  self->header = png_create_info_struct(self->writer);
  return self->header ? write_header(self, width, height) : fw_fail("cannot start libpng for %s", path);
}

fw_status fw_png_write_row(struct fw_png *png, const uint8_t *pixels) {
  if (setjmp(png_jmpbuf(png->writer)))
    return FW_FAILED;
  png_write_row(png->writer, pixels);
  return FW_OK;
}

fw_status fw_png_finish(struct fw_png *png) {
  if (setjmp(png_jmpbuf(png->writer)))
    return FW_FAILED;
  png_write_end(png->writer, NULL);
  if (fflush(png->file) != 0)
    return fw_fail("cannot write %s: %s", png->path, strerror(errno));
  return fw_rename_durably(png->part, png->path);
}
