#include "lens/observed.h"

#include "io/contents.h"
#include "lens/catalog.h"

#include <math.h>

static fw_status trace_back(struct fw_arena *arena, const struct lens_observed *observed,
                            struct lens_probe *probe, struct lens_prediction *prediction) {
  struct lens_site *sites = FW_NEW(arena, struct lens_site, observed->count);
  for (int64_t i = 0; i < observed->count; i++)
    sites[i] =
        (struct lens_site){observed->x[i], observed->y[i], prediction->sources[observed->family[i]].nearness};
  FW_TRY(lens_probe_sites(probe, sites, observed->count, LENS_ALL_FIELDS));
  for (int64_t i = 0; i < observed->count; i++) {
    const double images = (double)observed->families[observed->family[i]].images;
    prediction->sources[observed->family[i]].x += (sites[i].x - sites[i].alpha_x) / images;
    prediction->sources[observed->family[i]].y += (sites[i].y - sites[i].alpha_y) / images;
  }
  for (int64_t i = 0; i < observed->count; i++) {
    const struct lens_source *source = &prediction->sources[observed->family[i]];
    prediction->source_residuals[i] =
        hypot(sites[i].x - sites[i].alpha_x - source->x, sites[i].y - sites[i].alpha_y - source->y);
  }
  return FW_OK;
}

static double miss(const struct lens_observed *observed, int64_t i, const struct lens_image *image) {
  return image ? hypot(image->x - observed->x[i], image->y - observed->y[i]) : (double)NAN;
}

static bool is_matched(const struct lens_observed *observed, const struct lens_prediction *prediction,
                       const struct lens_image *image) {
  for (int64_t i = 0; i < observed->count; i++)
    if (prediction->matches[i] == image)
      return true;
  return false;
}

// A close pair that is predicted a little to one side has the same nearest image. Whichever of the two loses
// less takes a free one instead, unless that is too far off to be its partner.
static void part_pair(const struct lens_observed *observed, const int64_t pair[2],
                      struct lens_prediction *prediction) {
  const struct lens_image *shared = prediction->matches[pair[0]], *best = NULL;
  const double separation =
      hypot(observed->x[pair[0]] - observed->x[pair[1]], observed->y[pair[0]] - observed->y[pair[1]]);
  double least_loss = HUGE_VAL;
  int64_t mover = pair[0];
  for (const struct lens_image *image = prediction->all.images;
       image < prediction->all.images + prediction->all.count; image++) {
    if (image->source != shared->source || is_matched(observed, prediction, image))
      continue;
    for (int k = 0; k < 2; k++) {
      const double before = miss(observed, pair[k], shared), after = miss(observed, pair[k], image);
      if (after < 2 * separation && after * after - before * before < least_loss) {
        least_loss = after * after - before * before;
        best = image;
        mover = pair[k];
      }
    }
  }
  prediction->matches[mover] = best ? best : shared;
}

static void score(struct fw_arena *arena, const struct lens_observed *observed,
                  struct lens_prediction *prediction) {
  prediction->is_shared = FW_NEW(arena, int32_t, observed->count);
  for (int64_t i = 0; i < observed->count; i++) {
    prediction->chi2 += pow(miss(observed, i, prediction->matches[i]) / observed->sigma, 2);
    for (int64_t other = 0; prediction->matches[i] && other < i; other++)
      if (prediction->matches[other] == prediction->matches[i])
        prediction->is_shared[other] = prediction->is_shared[i] = 1;
  }
}

static fw_status place_sources(struct fw_arena *arena, const struct lens_observed *observed,
                               const struct lens_model *model, const double *sample, struct lens_probe *probe,
                               struct lens_prediction *prediction) {
  *prediction =
      (struct lens_prediction){.sources = FW_NEW(arena, struct lens_source, observed->family_count),
                               .source_residuals = FW_NEW(arena, double, observed->count),
                               .matches = FW_NEW(arena, const struct lens_image *, observed->count)};
  for (int64_t i = 0; i < observed->family_count; i++) {
    const struct lens_family *family = &observed->families[i];
    prediction->sources[i].nearness = lens_row_nearness(
        model, sample && family->chain_column >= 0 ? sample[family->chain_column] : family->z);
  }
  return trace_back(arena, observed, probe, prediction);
}

static void match_images(const struct lens_observed *observed, const struct lens_model *model,
                         struct lens_prediction *prediction) {
  for (int64_t k = 0; k < prediction->all.count; k++) {
    struct lens_image *image = &prediction->all.images[k];
    image->delay = lens_has_one_plane(model) ? image->delay : (double)NAN;
    for (int64_t i = 0; i < observed->count; i++)
      if (image->source == observed->family[i] &&
          !(miss(observed, i, prediction->matches[i]) <= miss(observed, i, image)))
        prediction->matches[i] = image;
  }
  for (int64_t i = 0; i < observed->count; i++)
    for (int64_t other = 0; prediction->matches[i] && other < i; other++)
      if (prediction->matches[other] == prediction->matches[i])
        part_pair(observed, (int64_t[]){other, i}, prediction);
}

fw_status lens_predict(struct fw_arena *arena, const struct lens_observed *observed,
                       const struct lens_model *model, const double *const *samples,
                       struct lens_probe *probes, int count, struct lens_prediction *predictions) {
  struct lens_request requests[LENS_MOST_PROBES] = {0};
  for (int i = 0; i < count; i++) {
    FW_TRY(place_sources(arena, observed, model, samples ? samples[i] : NULL, &probes[i], &predictions[i]));
    requests[i] = (struct lens_request){&probes[i], predictions[i].sources, observed->family_count,
                                        &predictions[i].all};
  }
  FW_TRY(lens_find_images(arena, requests, count));
  for (int i = 0; i < count; i++) {
    match_images(observed, model, &predictions[i]);
    score(arena, observed, &predictions[i]);
  }
  return FW_OK;
}

static double *add_column(struct fw_contents *results, const char *group, const char *name, const char *units,
                          const char *description, int64_t count) {
  double *values = FW_NEW(results->arena, double, count);
  fw_add_column(results, fw_format(results->arena, "%s/%s", group, name), units, description, values, count);
  return values;
}

static void describe_images(const char *group, const struct lens_image **images, int64_t count,
                            struct fw_contents *results) {
  double *x = add_column(results, group, "x", "arcsec", "of the predicted image, to the west", count);
  double *y = add_column(results, group, "y", "arcsec", "of the predicted image, to the north", count);
  double *mu = add_column(results, group, "mu", "1", "its magnification, with the sign of the parity", count);
  double *delay =
      add_column(results, group, "delay", "d", "its arrival after the family's first predicted image", count);
  for (int64_t i = 0; i < count; i++) {
    const struct lens_image image = images[i] ? *images[i] : (struct lens_image){0, NAN, NAN, NAN, NAN};
    x[i] = image.x;
    y[i] = image.y;
    mu[i] = image.mu;
    delay[i] = image.delay;
  }
}

static int64_t describe_counter_images(const struct lens_observed *observed,
                                       const struct lens_prediction *prediction,
                                       struct fw_contents *results) {
  const struct lens_images *all = &prediction->all;
  const struct lens_image **unseen = FW_NEW(results->arena, const struct lens_image *, all->count);
  const char **families = FW_NEW(results->arena, const char *, all->count);
  int64_t count = 0;
  for (int64_t k = 0; k < all->count; k++)
    if (!is_matched(observed, prediction, &all->images[k])) {
      families[count] = observed->families[all->images[k].source].name;
      unseen[count++] = &all->images[k];
    }
  fw_add_array(results, (struct fw_array){"/counter_images/family",
                                          "1",
                                          "of a predicted image that matches no observed one",
                                          FW_STRING,
                                          1,
                                          {count},
                                          .data = families});
  describe_images("/counter_images", unseen, count, results);
  return count;
}

// A source just beyond a fold lacks a pair of images, and the nearest that is left may be far away.
static void describe_shared(const struct lens_observed *observed, const struct lens_prediction *prediction,
                            struct fw_contents *results) {
  enum { MOST_NAMED = 12 };
  const char *ids = "";
  int64_t shared = 0;
  double squares = 0;
  for (int64_t i = 0; i < observed->count; i++)
    if (!prediction->is_shared[i])
      squares += pow(miss(observed, i, prediction->matches[i]), 2);
    else if (++shared <= MOST_NAMED)
      ids = fw_format(results->arena, "%s%s%s", ids, shared > 1 ? ", " : "", observed->ids[i]);
  const double rms =
      shared < observed->count ? sqrt(squares / (double)(observed->count - shared)) : (double)NAN;
  fw_add_array(results, (struct fw_array){"/observed/is_shared",
                                          "1",
                                          "1 where another observed image has the same predicted one",
                                          FW_INT32,
                                          1,
                                          {observed->count},
                                          .data = prediction->is_shared});
  fw_add_number(results, "/observed", "rms_unshared", rms);
  if (shared)
    fw_warn("%s: the model gives %ld images no predicted image of their own (%s%s), so their residuals, mu "
            "and delays may "
            "be another image's; /observed/is_shared marks them. The rms of the rest is %.4f arcsec",
            observed->path, shared, ids, shared > MOST_NAMED ? ", ..." : "", rms);
}

void lens_describe_prediction(const struct lens_observed *observed, const struct lens_prediction *prediction,
                              struct fw_contents *results) {
  const int64_t count = observed->count;
  fw_add_array(results, (struct fw_array){
                            "/observed/id", "1", "as given", FW_STRING, 1, {count}, .data = observed->ids});
  describe_images("/observed", prediction->matches, count, results);
  double *residual = add_column(results, "/observed", "residual", "arcsec",
                                "from the observed image to the predicted one", count);
  double *z = add_column(results, "/observed", "z", "1", "the family's redshift", count);
  fw_add_column(results, "/observed/observed_x", "arcsec", "of the observed image, to the west", observed->x,
                count);
  fw_add_column(results, "/observed/observed_y", "arcsec", "of the observed image, to the north", observed->y,
                count);
  double *source_x =
      add_column(results, "/observed", "source_x", "arcsec", "of the family's source, to the west", count);
  double *source_y =
      add_column(results, "/observed", "source_y", "arcsec", "of the family's source, to the north", count);
  fw_add_column(results, "/observed/source_residual", "arcsec",
                "from the image, traced back, to the family's source", prediction->source_residuals, count);
  for (int64_t i = 0; i < count; i++) {
    residual[i] = miss(observed, i, prediction->matches[i]);
    z[i] = observed->families[observed->family[i]].z;
    source_x[i] = prediction->sources[observed->family[i]].x;
    source_y[i] = prediction->sources[observed->family[i]].y;
  }
  const double chi2 = prediction->chi2, rms = observed->sigma * sqrt(chi2 / (double)count);
  fw_add_number(results, "/observed", "rms", rms);
  fw_add_number(results, "/observed", "chi2", chi2);
  fw_add_number(results, "/observed", "sigma", observed->sigma);
  const int64_t counter_images = describe_counter_images(observed, prediction, results);
  fw_say("observed: rms %.4f arcsec, chi2 %.2f for sigma %g; %ld counter-images", rms, chi2, observed->sigma,
         counter_images);
  describe_shared(observed, prediction, results);
  for (int64_t i = 0; i < observed->family_count; i++)
    if (!prediction->all.are_complete[i])
      fw_warn("%s: the parities show that an image of the family %s is missing", observed->path,
              observed->families[i].name);
}
