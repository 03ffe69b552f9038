#include "lens/sources.h"

#include "core/ranks.h"
#include "core/slab.h"

#include <math.h>
#include <string.h>

enum { SOURCES_A_PROBE = 256 }; // in a batch

void lens_sources_plan(struct fw_job *job, const struct lens_catalog *catalog, struct lens_sources *sources) {
  static const struct fw_array columns[LENS_IMAGE_COLUMNS] = {
      {"/images/source", "1", "the source's row, from 0", FW_INT64, 1},
      {"/images/x", "arcsec", "to the west of the reference point", FW_FLOAT64, 1},
      {"/images/y", "arcsec", "to the north of the reference point", FW_FLOAT64, 1},
      {"/images/mu", "1", "magnification, with the sign of the parity", FW_FLOAT64, 1},
      {"/images/delay", "d", "arrival after the source's first image", FW_FLOAT64, 1},
      {"/images/parity", "1", "-1 for a mirrored image, else 1", FW_INT32, 1},
      {"/images/kind", "1", "of the arrival time: 0 a minimum, 1 a saddle, 2 a maximum", FW_INT32, 1},
  };
  sources->catalog = *catalog;
  for (int column = 0; column < LENS_IMAGE_COLUMNS; column++)
    sources->images[column] = fw_series_create(job, columns[column]);
  sources->are_complete = fw_series_create(
      job, (struct fw_array){"/sources/is_complete", "1", "1 where the parities of the images add up, else 0",
                             FW_INT32, 1});
  const int64_t batches = fw_divide_up(catalog->count, (int64_t)SOURCES_A_PROBE * job->ranks);
  sources->probe_count = (int)fw_min(lens_most_probes(&job->device), batches);
  job->plan.steps += fw_divide_up(batches, sources->probe_count);
  fw_say("sources: %ld from %s", catalog->count, catalog->path);
}

int64_t lens_sources_left(const struct lens_sources *sources) {
  return sources->catalog.count - sources->are_complete->array.shape[0];
}

static void append_image(struct lens_sources *sources, const struct lens_image *image, bool has_delay) {
  const void *values[LENS_IMAGE_COLUMNS] = {&image->source,
                                            &image->x,
                                            &image->y,
                                            &image->mu,
                                            &(double){has_delay ? image->delay : (double)NAN},
                                            &(int32_t){image->kind == LENS_SADDLE ? -1 : 1},
                                            &image->kind};
  for (int column = 0; column < LENS_IMAGE_COLUMNS; column++)
    fw_series_append(sources->images[column], values[column]);
}

// Parts the rows among the probes, and joins what they find.
static fw_status search_rows(struct fw_arena *arena, const struct lens_sources *sources,
                             const struct lens_model *model, struct fw_slab rows, struct lens_probe *probes,
                             struct lens_images *found) {
  const struct lens_catalog *catalog = &sources->catalog;
  struct lens_source *batch = FW_NEW(arena, struct lens_source, rows.count);
  for (int64_t i = 0, row = rows.first; i < rows.count; i++, row++)
    batch[i] =
        (struct lens_source){catalog->x[row], catalog->y[row], lens_row_nearness(model, catalog->z[row])};
  struct lens_request requests[LENS_MOST_PROBES] = {0};
  struct lens_images parts[LENS_MOST_PROBES] = {0};
  for (int i = 0; i < sources->probe_count; i++) {
    const struct fw_slab part = fw_slab_of(rows.count, 1, i, sources->probe_count);
    requests[i] = (struct lens_request){&probes[i], batch + part.first, part.count, &parts[i]};
  }
  FW_TRY(lens_find_images(arena, requests, sources->probe_count));
  *found = (struct lens_images){.are_complete = FW_NEW(arena, bool, rows.count)};
  for (int i = 0; i < sources->probe_count; i++) {
    const int64_t first = requests[i].sources - batch;
    memcpy(found->are_complete + first, parts[i].are_complete, (size_t)requests[i].count * sizeof(bool));
    for (int64_t k = 0; k < parts[i].count; k++) {
      parts[i].images[k].source += rows.first + first;
      *FW_APPEND(arena, found->images, found->count) = parts[i].images[k];
    }
  }
  return FW_OK;
}

fw_status lens_sources_advance(struct lens_sources *sources, const struct lens_model *model,
                               struct lens_probe *probes) {
  FW_LOCAL_ARENA(arena);
  const int64_t left = lens_sources_left(sources),
                most = (int64_t)SOURCES_A_PROBE * sources->probe_count * fw_ranks();
  struct fw_slab mine = fw_slab_of(fw_min(left, most), 1, fw_rank(), fw_ranks());
  mine.first += sources->catalog.count - left;
  struct lens_images found, all;
  FW_TRY(search_rows(&arena, sources, model, mine, probes, &found));

  int64_t searched = 0;
  FW_TRY(fw_gather_lists(&arena, found.images, found.count, sizeof *found.images, &all.images, &all.count));
  FW_TRY(fw_gather_lists(&arena, found.are_complete, mine.count, sizeof(bool), &all.are_complete, &searched));
  for (int64_t i = 0; i < all.count; i++)
    append_image(sources, &all.images[i], lens_has_one_plane(model));
  for (int64_t i = 0; i < searched; i++)
    fw_series_append(sources->are_complete, &(int32_t){all.are_complete[i]});
  return FW_OK;
}

void lens_sources_describe(const struct lens_sources *sources, struct fw_contents *results) {
  const struct lens_catalog *catalog = &sources->catalog;
  const int32_t *are_complete = sources->are_complete->array.data;
  int64_t doubtful = 0, first_doubtful = 0, without_redshift = 0;
  for (int64_t row = catalog->count - 1; row >= 0; row--) {
    const bool has_redshift = lens_is_redshift(catalog->z[row]);
    without_redshift += !has_redshift;
    doubtful += has_redshift && !are_complete[row];
    first_doubtful = has_redshift && !are_complete[row] ? row : first_doubtful;
  }
  lens_catalog_describe(catalog, "/sources", results);
  fw_say("images: %ld of %ld sources; %ld more sources have no valid redshift",
         sources->images[0]->array.shape[0], catalog->count - without_redshift, without_redshift);
  if (doubtful)
    fw_warn("%s: the parities show that an image is missing for %ld sources, the first being number %ld from "
            "0; such a "
            "source lies on a caustic or is imaged as a ring. /sources/is_complete marks them",
            catalog->path, doubtful, first_doubtful);
}
