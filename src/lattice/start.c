// What a case starts from, and so how large its lattice is.
#include "core/ranks.h"
#include "io/files.h"
#include "lattice/dice.h"
#include "lattice/parameters.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { COLD, HOT };
enum { MOST_WILD_NAMES = 2 }; // in a pattern's path; more could walk a whole file system

static const char wildcards[] = "*?[";

static int in_numeric_order(const void *first, const void *second) {
  return strverscmp(*(char *const *)first, *(char *const *)second);
}

static int count_wild_names(const char *path) {
  int count = 0;
  for (const char *wild = strpbrk(path, wildcards); wild; wild = strpbrk(strchrnul(wild, '/'), wildcards))
    count++;
  return count;
}

// Folders that exist are taken as they are spelt, whatever characters they have.
static fw_status glob_pattern_of(struct fw_arena *arena, const struct fw_node *pattern, char **escaped) {
  const char *text = pattern->text, *rest = text;
  for (const char *slash = strchr(text + 1, '/');
       slash && fw_file_bytes(fw_format(arena, "%.*s", (int)(slash - text), text)) >= 0;
       slash = strchr(slash + 1, '/'))
    rest = slash;
  if (count_wild_names(rest) > MOST_WILD_NAMES)
    return fw_refuse("%s: %s has wildcards in more than %d of its names; give a list of patterns instead",
                     pattern->place, text, MOST_WILD_NAMES);
  char *end = *escaped = FW_NEW(arena, char, 2 * strlen(text) + 1);
  for (; text < rest; *end++ = *text++)
    if (*text == '\\' || strchr(wildcards, *text))
      *end++ = '\\';
  stpcpy(end, rest);
  return FW_OK;
}

// The names one after another, each with its NUL. A file that is still being written is left out.
static fw_status match_pattern(struct fw_arena *arena, const struct fw_node *pattern, char **names,
                               size_t *bytes) {
  if (fw_file_bytes(pattern->text) >= 0 || !count_wild_names(pattern->text)) {
    *names = (char *)pattern->text;
    *bytes = strlen(*names) + 1;
    return FW_OK;
  }
  glob_t found = {0};
  char *escaped = NULL;
  FW_TRY(glob_pattern_of(arena, pattern, &escaped));
  if (glob(escaped, GLOB_NOSORT, NULL, &found) == 0)
    qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, in_numeric_order);
  for (size_t i = 0; i < found.gl_pathc; i++)
    *bytes += strlen(found.gl_pathv[i]) + 1;
  char *end = *names = FW_NEW(arena, char, *bytes + 1);
  for (size_t i = 0; i < found.gl_pathc; i++)
    if (!strstr(fw_name_of(found.gl_pathv[i]), ".part."))
      end = stpcpy(end, found.gl_pathv[i]) + 1;
  *bytes = (size_t)(end - *names);
  globfree(&found);
  return *bytes ? FW_OK : fw_refuse("%s: no file matches %s", pattern->place, pattern->text);
}

static const char *size_label(struct fw_arena *arena, const int *size) {
  return fw_format(arena, "[%d, %d, %d, %d]", size[0], size[1], size[2], size[3]);
}

static fw_status add_file(struct fw_job *job, const char *path, const char *place,
                          struct lattice_case *given) {
  struct lattice_start_file *file = FW_APPEND(job->arena, given->files, given->file_count);
  uint64_t identity = 0;
  file->path = path;
  if (lattice_inspect_file(path, &file->header, &identity) != FW_OK)
    return fw_refuse("%s: %s", place, fw_message());
  fw_remember_input(&job->inputs, path, identity);
  // A chain that goes on from another's file must not draw its numbers again.
  if (given->file_count == 1)
    given->seed += identity;
  if (!given->size[0])
    memcpy(given->size, file->header.size, sizeof given->size);
  if (memcmp(given->size, file->header.size, sizeof given->size) != 0)
    return fw_refuse("%s: %s has the size %s, but %s has %s", place, path,
                     size_label(job->arena, file->header.size),
                     fw_find(job->parameters, "size") ? "the case" : given->files->path,
                     size_label(job->arena, given->size));
  return FW_OK;
}

static fw_status add_files(struct fw_job *job, const struct fw_node *pattern, struct lattice_case *given) {
  char *names = NULL;
  size_t bytes = 0;
  FW_TRY(FW_ON_RANK_0(match_pattern(job->arena, pattern, &names, &bytes)));
  FW_TRY(fw_broadcast(&bytes, sizeof bytes));
  if (!names)
    names = FW_NEW(job->arena, char, bytes);
  FW_TRY(fw_broadcast(names, bytes));
  for (const char *name = names; name < names + bytes; name += strlen(name) + 1)
    FW_TRY(add_file(job, name, pattern->place, given));
  return FW_OK;
}

static fw_status check_size(struct fw_job *job, const int *size) {
  const char *place = fw_place(job->parameters, fw_find(job->parameters, "size") ? "size" : "start");
  if (!size[0])
    return fw_refuse("%s: size is missing; a cold or hot start needs four even extents", place);
  for (int axis = 0; axis < LATTICE_AXES; axis++)
    if (size[axis] % 2)
      return fw_refuse("%s: the extent along %c is %d, which is odd; all four must be even", place,
                       "xyzt"[axis], size[axis]);
  if (size[LATTICE_X] * size[LATTICE_Y] > LATTICE_MOST_PLANE_SITES)
    return fw_refuse("%s: an xy plane has %d sites, and may have %d", place,
                     size[LATTICE_X] * size[LATTICE_Y], LATTICE_MOST_PLANE_SITES);
  job->plan.size_key = "size";
  job->plan.size_place = place;
  return fw_find(job->parameters, "size")
             ? FW_OK
             : fw_set_default(job->arena, job->parameters, "size", size_label(job->arena, size));
}

fw_status lattice_read_start(struct fw_job *job, struct lattice_case *given) {
  const struct fw_node *start = fw_find(job->parameters, "start"), *size = fw_find(job->parameters, "size");
  for (int axis = 0; size && axis < LATTICE_AXES; axis++)
    given->size[axis] = (int)size->items[axis]->number;
  for (int64_t i = 0; i < start->count; i++) {
    const struct fw_node *item = start->items[i];
    if (item->word >= COLD && start->count > 1)
      return fw_refuse("%s: a list in start takes only files, not %s", item->place, item->text);
    given->is_hot = item->word == HOT;
    if (item->word < COLD)
      FW_TRY(add_files(job, item, given));
  }
  return check_size(job, given->size);
}
