#include "lens/image_search.h"

#include <math.h>
#include <stdlib.h>

// Only a source on a caustic, or one whose images form a ring, needs more squares at once.
enum { MOST_SQUARES_A_SOURCE = 20000, MOST_NEWTON_STEPS = 12 };

static const double smallest_half_width = 1e-7; // arcsec

struct square {
  int64_t source;
  double x, y, half_width;
  int newton_steps; // 0 while it is still being divided
};

// The squares of one round, each with the site that it asks about.
struct round {
  struct fw_arena arena;
  struct square *squares;
  struct lens_site *sites;
  int64_t count;
};

struct tally {
  int squares;    // being divided, in the next round
  int parity_sum; // that all images must add up to, less those found
  bool meets_centre, was_cut_short;
};

struct search {
  struct fw_arena *arena;
  const struct lens_source *sources;
  struct tally *tallies;
  struct round next;
  struct lens_images *found;
};

static void enqueue(struct search *search, struct square square, double x, double y) {
  struct round *next = &search->next;
  struct tally *tally = &search->tallies[square.source];
  if (square.newton_steps == 0 && ++tally->squares > MOST_SQUARES_A_SOURCE) {
    tally->was_cut_short = true;
    return;
  }
  next->sites = fw_grow(&next->arena, next->sites, next->count, sizeof *next->sites);
  next->sites[next->count] =
      (struct lens_site){x, y, search->sources[square.source].nearness, M_SQRT2 * square.half_width};
  *FW_APPEND(&next->arena, next->squares, next->count) = square;
}

static double distance_ratio(double offset, double slope, double nearness) {
  return isinf(nearness) ? nearness < 0 : fmax(offset - slope * nearness, 0);
}

// An image at theta has theta - beta = alpha: a part that is bounded, the shear and sheets, and the point
// masses.
static void start_source(struct search *search, const struct lens_probe *probe, int64_t index) {
  const struct lens_source *source = &search->sources[index];
  double reach = 1, m11 = 0, m12 = 0, m22 = 0, farthest_point_mass = 0;
  for (const struct lens_envelope *halo = probe->envelopes;
       halo < probe->envelopes + probe->discs.envelope_count; halo++)
    if (isfinite(halo->deflection))
      reach += distance_ratio(halo->ratio_offset, halo->ratio_slope, source->nearness) * halo->deflection;
  for (const struct lens_term *term = probe->terms.terms; term < probe->terms.terms + probe->terms.count;
       term++) {
    const double ratio = distance_ratio(term->ratio_offset, term->ratio_slope, source->nearness);
    const double distance = hypot(term->reach.x - source->x, term->reach.y - source->y);
    if (term->shape == LENS_QUADRATIC) {
      m11 += ratio * term->in_double.m11;
      m12 += ratio * term->in_double.m12;
      m22 += ratio * term->in_double.m22;
      reach += ratio * term->deflection_size * distance;
    } else if (term->shape == LENS_POINT_MASS) {
      reach += sqrt(ratio * term->deflection_size);
      farthest_point_mass = fmax(farthest_point_mass, distance);
    }
  }
  const double focus = fabs(1 - (m11 + m22) / 2), shear = hypot((m11 - m22) / 2, m12);
  search->tallies[index].parity_sum = focus > shear ? 1 : -1;
  // Off centre, so that no corner falls on a line of symmetry.
  const double half_width = 1.1 * (reach / fmin(fmax(fabs(focus - shear), 1e-3), 1) + farthest_point_mass);
  const struct square root = {index, source->x + 0.0318309886 * half_width,
                              source->y + 0.0271828183 * half_width, half_width};
  enqueue(search, root, root.x, root.y);
}

// The lens equation near a site: it maps an offset d to the source where A d = miss.
struct tangent {
  double a11, a12, a22, miss_x, miss_y;
};

static struct tangent tangent_at(const struct lens_site *site, const struct lens_source *source) {
  return (struct tangent){1 - site->kappa - site->gamma1, -site->gamma2, 1 - site->kappa + site->gamma1,
                          source->x - site->x + site->alpha_x, source->y - site->y + site->alpha_y};
}

// Whether a line parts the source from the square's image, a parallelogram widened by the slack. False for
// NaN.
static bool cannot_reach(struct tangent t, double half_width, double slack) {
  const double normals[4][2] = {{1, 0}, {0, 1}, {-t.a12, t.a11}, {-t.a22, t.a12}};
  for (int i = 0; i < 4; i++) {
    const double nx = normals[i][0], ny = normals[i][1];
    const double extent = half_width * (fabs(nx * t.a11 + ny * t.a12) + fabs(nx * t.a12 + ny * t.a22));
    if (fabs(nx * t.miss_x + ny * t.miss_y) > extent + (slack + 1e-11) * sqrt(nx * nx + ny * ny))
      return true;
  }
  return false;
}

static void record(struct search *search, const struct square *square, const struct lens_site *site) {
  const double determinant = lens_site_determinant(site);
  *FW_APPEND(search->arena, search->found->images, search->found->count) =
      (struct lens_image){square->source,
                          site->x,
                          site->y,
                          1 / determinant,
                          site->time,
                          determinant < 0   ? LENS_SADDLE
                          : site->kappa < 1 ? LENS_MINIMUM
                                            : LENS_MAXIMUM,
                          1e-2 * square->half_width};
}

// An image just outside the square is left to its neighbour; one on the edge is found by both.
static void take_newton_step(struct search *search, struct square square, const struct lens_site *site,
                             struct tangent t) {
  const double determinant = lens_site_determinant(site);
  const double dx = (t.a22 * t.miss_x - t.a12 * t.miss_y) / determinant,
               dy = (t.a11 * t.miss_y - t.a12 * t.miss_x) / determinant;
  const double offset = fmax(fabs(site->x + dx - square.x), fabs(site->y + dy - square.y));
  const double rounding =
      1e-15 * (1 + fabs(site->x) + fabs(site->y) + fabs(site->alpha_x) + fabs(site->alpha_y));
  const bool has_converged = hypot(dx, dy) < 10 * rounding || hypot(t.miss_x, t.miss_y) < 10 * rounding ||
                             ++square.newton_steps > MOST_NEWTON_STEPS;
  if (has_converged && offset <= 1.001 * square.half_width)
    record(search, &square, site);
  else if (!has_converged && offset <= 1.5 * square.half_width)
    enqueue(search, square, site->x + dx, site->y + dy);
}

static void examine(struct search *search, struct square square, const struct lens_site *site) {
  const struct tangent t = tangent_at(site, &search->sources[square.source]);
  if (square.newton_steps == 0 && cannot_reach(t, square.half_width, site->slack))
    return;
  const double weakest_stretch = fabs(fabs(1 - site->kappa) - hypot(site->gamma1, site->gamma2));
  const bool is_smallest = square.half_width < smallest_half_width;
  // Beside a singular centre the bound is far too wary: nearly all the bending is along the strong stretch.
  const bool is_beside_centre =
      is_smallest && isfinite(site->curvature) && fabs(lens_site_determinant(site)) > 1;
  if (square.newton_steps > 0 || is_beside_centre ||
      site->curvature * site->radius < 0.25 * weakest_stretch) {
    take_newton_step(search, square, site, t);
  } else if (is_smallest) {
    search->tallies[square.source].meets_centre |= !isfinite(site->curvature);
  } else {
    const double half = square.half_width / 2;
    for (int i = 0; i < 4; i++) {
      const struct square quarter = {square.source, square.x + (i & 1 ? half : -half),
                                     square.y + (i & 2 ? half : -half), half};
      enqueue(search, quarter, quarter.x, quarter.y);
    }
  }
}

static int by_source_and_arrival(const void *first, const void *second) {
  const struct lens_image *a = first, *b = second;
  if (a->source != b->source)
    return a->source < b->source ? -1 : 1;
  if (a->delay < b->delay || a->delay > b->delay)
    return a->delay < b->delay ? -1 : 1;
  return (a->x > b->x) - (a->x < b->x);
}

// Sorts the images, keeps one of each, and turns arrival times into delays.
static void tidy(struct search *search) {
  struct lens_image *images = search->found->images;
  if (!images)
    return;
  qsort(images, (size_t)search->found->count, sizeof *images, by_source_and_arrival);
  int64_t kept = 0, first = 0;
  double first_arrival = 0;
  for (int64_t i = 0; i < search->found->count; i++) {
    struct lens_image image = images[i];
    const bool is_first = kept == 0 || image.source != images[first].source;
    first = is_first ? kept : first;
    first_arrival = is_first ? image.delay : first_arrival;
    bool is_new = true;
    for (int64_t other = first; other < kept; other++)
      is_new &= hypot(images[other].x - image.x, images[other].y - image.y) >
                fmax(images[other].spacing, image.spacing);
    if (!is_new)
      continue;
    image.delay = is_first ? 0 : image.delay - first_arrival;
    search->tallies[image.source].parity_sum -= image.kind == LENS_SADDLE ? -1 : 1;
    images[kept++] = image;
  }
  search->found->count = kept;
}

fw_status lens_find_images(struct fw_arena *arena, struct lens_probe *probe,
                           const struct lens_source *sources, int64_t count, struct lens_images *found) {
  *found = (struct lens_images){.are_complete = FW_NEW(arena, bool, count)};
  struct search search = {arena, sources, FW_NEW(arena, struct tally, count), .found = found};
  for (int64_t source = 0; source < count; source++)
    if (!isnan(sources[source].nearness))
      start_source(&search, probe, source);
  while (search.next.count) {
    struct round round = search.next;
    search.next = (struct round){0};
    for (int64_t source = 0; source < count; source++)
      search.tallies[source].squares = 0;
    const fw_status status = lens_probe_sites(probe, round.sites, round.count, true);
    for (int64_t i = 0; status == FW_OK && i < round.count; i++)
      examine(&search, round.squares[i], &round.sites[i]);
    fw_arena_free(&round.arena);
    FW_TRY(status);
  }
  tidy(&search);
  // A singular centre can swallow a maximum.
  for (int64_t source = 0; source < count; source++) {
    const struct tally *tally = &search.tallies[source];
    found->are_complete[source] =
        !tally->was_cut_short && (tally->parity_sum == 0 || (tally->meets_centre && tally->parity_sum > 0));
  }
  return FW_OK;
}
