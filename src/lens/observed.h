// `observed`: a model scored on its catalog of multiple images.
#pragma once

#include "lens/chain.h"
#include "lens/image_search.h"

struct lens_family {
  const char *name; // the images' ids without their last character
  double z;
  int64_t chain_column; // that holds its redshift, or -1
  int64_t images;
};

struct lens_observed {
  const char *path;
  double sigma; // arcsec
  int64_t count, family_count;
  const char **ids;
  double *x, *y;
  int64_t *family; // of each image
  struct lens_family *families;
};

// Collective. `key` is the case's `observed`; `chain` may be NULL.
struct fw_node;
fw_status lens_read_observed(struct fw_inputs *inputs, const struct fw_node *key,
                             const struct lens_model *model, const struct lens_chain *chain,
                             struct lens_observed *observed);

// Each family's source is the mean of its images, traced back; each image is matched with that source's
// nearest, or with the next where two would have the same.
struct lens_prediction {
  struct lens_source *sources;       // of each family
  double *source_residuals;          // of each observed image
  struct lens_images all;            // `source` is the family
  const struct lens_image **matches; // of each observed image, or NULL where the family has no image
  int32_t *is_shared;                // 1 where another observed image has the same match
  double chi2;
};

// On this rank alone, for the models that `count` probes hold. `samples` are their rows of a chain, or NULL.
fw_status lens_predict(struct fw_arena *arena, const struct lens_observed *observed,
                       const struct lens_model *model, const double *const *samples,
                       struct lens_probe *probes, int count, struct lens_prediction *predictions);

struct fw_contents;
void lens_describe_prediction(const struct lens_observed *observed, const struct lens_prediction *prediction,
                              struct fw_contents *results);
