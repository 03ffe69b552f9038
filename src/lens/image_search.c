#include "lens/image_search.h"

#include "core/slab.h"

#include <math.h>
#include <stdlib.h>

// Only a source on a caustic, or one whose images form a ring, needs more squares at once.
enum { MOST_SQUARES_A_SOURCE = 20000, MOST_NEWTON_STEPS = 12 };

static const double smallest_half_width = 1e-7; // arcsec

struct square {
  double x, y, half_width;
  int newton_steps;      // 0 while it is still being divided
  double site_x, site_y; // where the field is asked for
};

struct squares {
  struct square *list;
  int64_t count, room;
};

// One source's. All searches go in step, so that the device gets long lists; threads share them in between.
struct search {
  struct fw_arena *arena;
  struct lens_source source;
  struct squares now, next;
  int64_t first_site; // of `now`, in the round's list
  int divided;        // squares of `next` that are still being divided
  int parity_sum;     // that all images must add up to, less those found
  bool meets_centre, was_cut_short;
  struct lens_image *images;
  int64_t image_count;
};

static void enqueue(struct search *search, struct square square, double x, double y) {
  if (square.newton_steps == 0 && ++search->divided > MOST_SQUARES_A_SOURCE) {
    search->was_cut_short = true;
    return;
  }
  struct squares *next = &search->next;
  if (next->count == next->room) {
    next->list = fw_grow(search->arena, next->list, next->count, sizeof square);
    next->room = fw_max(2 * next->room, 1);
  }
  square.site_x = x;
  square.site_y = y;
  next->list[next->count++] = square;
}

// An image at theta has theta - beta = alpha: a part that is bounded, the shear and sheets, and the point
// masses.
static void start_source(struct search *search, const struct lens_probe *probe) {
  const struct lens_source *source = &search->source;
  double reach = 1, m11 = 0, m12 = 0, m22 = 0, farthest_point_mass = 0;
  for (const struct lens_envelope *halo = probe->envelopes;
       halo < probe->envelopes + probe->discs.envelope_count; halo++)
    if (isfinite(halo->deflection))
      reach += lens_ratio_at(halo->ratio_offset, halo->ratio_slope, source->nearness) * halo->deflection;
  for (const struct lens_term *term = probe->terms.terms; term < probe->terms.terms + probe->terms.count;
       term++) {
    const double ratio = lens_ratio_at(term->ratio_offset, term->ratio_slope, source->nearness);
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
  search->parity_sum = focus > shear ? 1 : -1;
  // Off centre, so that no corner falls on a line of symmetry.
  const double half_width = 1.1 * (reach / fmin(fmax(fabs(focus - shear), 1e-3), 1) + farthest_point_mass);
  const struct square root = {source->x + 0.0318309886 * half_width, source->y + 0.0271828183 * half_width,
                              half_width};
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
  *FW_APPEND(search->arena, search->images, search->image_count) =
      (struct lens_image){0,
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
  const struct tangent t = tangent_at(site, &search->source);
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
    search->meets_centre |= !isfinite(site->curvature);
  } else {
    const double half = square.half_width / 2;
    for (int i = 0; i < 4; i++) {
      const struct square quarter = {square.x + (i & 1 ? half : -half), square.y + (i & 2 ? half : -half),
                                     half};
      enqueue(search, quarter, quarter.x, quarter.y);
    }
  }
}

static int by_arrival(const void *first, const void *second) {
  const struct lens_image *a = first, *b = second;
  if (a->delay < b->delay || a->delay > b->delay)
    return a->delay < b->delay ? -1 : 1;
  return (a->x > b->x) - (a->x < b->x);
}

// Adds one of each of the search's images in the order of arrival, with delays in place of arrival times.
static void collect(struct fw_arena *arena, struct search *search, int64_t source,
                    struct lens_images *found) {
  if (search->images)
    qsort(search->images, (size_t)search->image_count, sizeof *search->images, by_arrival);
  const int64_t first = found->count;
  for (int64_t i = 0; search->images && i < search->image_count; i++) {
    struct lens_image image = search->images[i];
    bool is_new = true;
    for (int64_t kept = first; kept < found->count; kept++) {
      const struct lens_image *other = &found->images[kept];
      is_new &= hypot(other->x - image.x, other->y - image.y) > fmax(other->spacing, image.spacing);
    }
    if (!is_new)
      continue;
    image.source = source;
    image.delay = i ? image.delay - search->images[0].delay : 0;
    search->parity_sum -= image.kind == LENS_SADDLE ? -1 : 1;
    *FW_APPEND(arena, found->images, found->count) = image;
  }
  // A singular centre can swallow a maximum.
  found->are_complete[source] =
      !search->was_cut_short && (search->parity_sum == 0 || (search->meets_centre && search->parity_sum > 0));
}

// Makes the next squares the present ones, and returns how many there are in all.
static int64_t begin_round(struct search *searches, int64_t count) {
  int64_t sites = 0;
  for (struct search *search = searches; search < searches + count; search++) {
    const struct squares spent = search->now;
    search->now = search->next;
    search->next = (struct squares){spent.list, 0, spent.room};
    search->divided = 0;
    search->first_site = sites;
    sites += search->now.count;
  }
  return sites;
}

static struct fw_slab sites_within(const struct search *search, struct fw_slab batch) {
  return fw_slab_overlap((struct fw_slab){search->first_site, search->now.count}, batch);
}

// One request's searches, and the batch of their round that its probe is working on.
struct party {
  struct lens_probe *probe;
  struct search *searches;
  int64_t count, sites; // of the round
  struct fw_slab batch;
};

static struct party start_party(struct fw_arena *arena, const struct lens_request *request) {
  struct search *searches = FW_NEW(arena, struct search, request->count);
  for (int64_t i = 0; i < request->count; i++)
    searches[i] = (struct search){fw_inner_arena(arena), request->sources[i]};
#pragma omp parallel for schedule(static, 1)
  for (int64_t i = 0; i < request->count; i++)
    if (!isnan(searches[i].source.nearness))
      start_source(&searches[i], request->probe);
  return (struct party){request->probe, searches, request->count};
}

// Leaves an empty batch when all is found. A search stays with one thread, in whose cache its squares then
// are.
static fw_status ask_next_batch(struct party *party) {
  int64_t first = party->batch.first + party->batch.count;
  if (first == party->sites) {
    party->sites = begin_round(party->searches, party->count);
    first = 0;
  }
  const struct fw_slab batch = party->batch =
      (struct fw_slab){first, fw_min(LENS_MOST_SITES, party->sites - first)};
  if (batch.count == 0)
    return FW_OK;
#pragma omp parallel for schedule(static, 1) if (batch.count > LENS_FEWEST_SHARED_SITES)
  for (const struct search *search = party->searches; search < party->searches + party->count; search++) {
    const struct fw_slab own = sites_within(search, batch);
    for (int64_t i = own.first; i < own.first + own.count; i++) {
      const struct square *square = &search->now.list[i - search->first_site];
      lens_probe_ask(party->probe, batch.count, i - batch.first,
                     (struct lens_site){square->site_x, square->site_y, search->source.nearness,
                                        M_SQRT2 * square->half_width});
    }
  }
  return lens_probe_start(party->probe, batch.count, LENS_FIELDS_AND_BOUNDS);
}

static fw_status examine_batch(const struct party *party) {
  const struct fw_slab batch = party->batch;
  FW_TRY(fw_stream_wait(party->probe->stream));
#pragma omp parallel for schedule(static, 1) if (batch.count > LENS_FEWEST_SHARED_SITES)
  for (struct search *shared = party->searches; shared < party->searches + party->count; shared++) {
    const struct fw_slab own = sites_within(shared, batch);
    if (own.count == 0)
      continue;
    struct search search = *shared; // whose neighbors other threads write to
    for (int64_t i = own.first; i < own.first + own.count; i++) {
      const struct lens_site site = lens_probe_answer(party->probe, batch.count, i - batch.first);
      examine(&search, search.now.list[i - search.first_site], &site);
    }
    *shared = search;
  }
  return FW_OK;
}

fw_status lens_find_images(struct fw_arena *arena, const struct lens_request *requests, int count) {
  FW_LOCAL_ARENA(scratch);
  struct party parties[LENS_MOST_PROBES];
  for (int i = 0; i < count; i++) {
    parties[i] = start_party(&scratch, &requests[i]);
    FW_TRY(ask_next_batch(&parties[i]));
  }
  for (bool is_busy = true; is_busy;) {
    is_busy = false;
    for (struct party *party = parties; party < parties + count; party++) {
      if (party->batch.count == 0)
        continue;
      FW_TRY(examine_batch(party));
      FW_TRY(ask_next_batch(party));
      is_busy = true;
    }
  }
  for (int i = 0; i < count; i++) {
    *requests[i].found = (struct lens_images){.are_complete = FW_NEW(arena, bool, requests[i].count)};
    for (int64_t source = 0; source < requests[i].count; source++)
      collect(arena, &parties[i].searches[source], source, requests[i].found);
  }
  return FW_OK;
}
