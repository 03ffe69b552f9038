#include "fdtd/sources.h"

#include "core/log.h"
#include "fdtd/parameters.h"
#include "fdtd/wave_faces.h"

#include <string.h>

enum { POLARIZED_S = 3, POLARIZED_P = 4, FEWEST_CELLS_A_WAVE = 6, MOST_PLANE_WAVES = 32 };

// What planning may spend on the faces of all plane waves. They are checked in full once the grid is known to
// fit.
static const double planning_effort = 1e7;

// The unit vector of the Bloch vector's part across an axis, as the grid feels it; returns its length.
static double across(const struct fdtd_grid *grid, int member, int normal, double unit[3]) {
  for (int axis = 0; axis < 3; axis++)
    unit[axis] = axis == normal ? 0 : 2 * sin(M_PI * grid->sweep[member][axis] * grid->h);
  const double length = sqrt(unit[0] * unit[0] + unit[1] * unit[1] + unit[2] * unit[2]);
  for (int axis = 0; length > 0 && axis < 3; axis++)
    unit[axis] /= length;
  return length;
}

// At normal incidence, p is as in the first oblique member, or else along the axis that follows the
// direction.
struct fdtd_plane_wave fdtd_plane_wave_of(const struct fdtd_grid *grid, const struct fdtd_source *source,
                                          int member) {
  const int w = source->direction.axis, u = (w + 1) % 3, v = (w + 2) % 3,
            word = fw_word(source->entry, "polarization");
  double plane[3];
  struct fdtd_plane_wave wave = {source->eps, source->mu, across(grid, member, w, plane)};
  for (int other = 0; plane[u] == 0 && plane[v] == 0; other++)
    if (other == grid->members)
      plane[u] = 1;
    else
      across(grid, other, w, plane);
  if (word < POLARIZED_S) {
    wave.tangent[fdtd_own_axis(grid, word)] = 1;
    wave.is_p = plane[fdtd_own_axis(grid, word)] != 0;
    return wave;
  }
  wave.is_p = word == POLARIZED_P;
  wave.tangent[u] = wave.is_p ? plane[u] : -plane[v];
  wave.tangent[v] = wave.is_p ? plane[v] : plane[u];
  return wave;
}

static fw_status check_polarization(const struct fdtd_grid *grid, const struct fdtd_source *source) {
  const int word = fw_word(source->entry, "polarization"), w = source->direction.axis;
  const char *place = fw_place(source->entry, "polarization");
  if (word < POLARIZED_S && fdtd_own_axis(grid, word) == w)
    return fw_refuse("%s: a plane wave cannot be polarized along its direction; take another axis, s or p",
                     place);
  for (int member = 0; member < grid->members; member++) {
    double plane[3];
    if (across(grid, member, w, plane) > 0 && !source->is_sheet)
      return fw_refuse("%s: a total-field box takes no Bloch phase across its direction; use a sheet, of no "
                       "thickness, for oblique incidence",
                       source->entry->place);
    if (word < POLARIZED_S && plane[(w + 1) % 3] != 0 && plane[(w + 2) % 3] != 0)
      return fw_refuse(
          "%s: under this bloch, %c is neither in the plane of incidence nor across it; give s or p", place,
          "xyz"[word]);
  }
  return FW_OK;
}

static fw_status check_extent(const struct fdtd_grid *grid, const struct fdtd_source *source, int axis) {
  const struct fdtd_region *region = &source->region;
  const char *place = fw_place(source->entry, "size"), name = fdtd_axis_name(grid, axis);
  const bool is_along = axis == source->direction.axis;
  const bool is_open = region->is_open[axis][0] && region->is_open[axis][1];
  if (source->is_sheet && !is_along && !is_open)
    return fw_refuse(
        "%s: a sheet spans the cell; give it .inf along %c, or a thickness to make it a total-field box",
        place, name);
  if (!source->is_sheet && region->first[axis] == region->last[axis])
    return fw_refuse("%s: the total-field box has no size along %c", place, name);
  for (int side = 0; side < 2; side++) {
    const int node = side ? region->last[axis] : region->first[axis];
    if (region->is_open[axis][side] ? is_along
                                    : fdtd_depth(grid, FDTD_PML, axis, node + side - 0.5) +
                                                  fdtd_depth(grid, FDTD_ABSORBER, axis, node + side - 0.5) >
                                              0 &&
                                          !source->is_sheet)
      return fw_refuse(
          "%s: a face of the total-field box lies in the PML or on the wall along %c; make it smaller", place,
          name);
  }
  return FW_OK;
}

// A plane wave runs along a mirror undisturbed only if it has the mirror's symmetry.
static fw_status check_mirrors(const struct fdtd_grid *grid, const struct fdtd_source *source, int axis) {
  const double across_wall = fabs(fdtd_plane_wave_of(grid, source, 0).tangent[axis]);
  const enum fdtd_wall fitting = across_wall > 0 ? FDTD_PEC : FDTD_PMC,
                       other = across_wall > 0 ? FDTD_PMC : FDTD_PEC;
  for (int side = 0; side < 2; side++)
    if (source->region.is_open[axis][side] && grid->walls[axis][side] == other)
      return fw_refuse("%s: in this polarization the plane wave does not fit the wall along %c that it "
                       "touches; make that wall %s",
                       fw_place(source->entry, "polarization"), fdtd_axis_name(grid, axis),
                       fitting == FDTD_PEC ? "pec" : "pmc");
  return FW_OK;
}

static fw_status read_plane_wave(const struct fdtd_scene *scene, struct fdtd_source *source, double *effort) {
  const struct fdtd_grid *grid = scene->grid;
  const struct fdtd_region *region = &source->region;
  FW_TRY(fdtd_read_direction(grid, source->entry, &source->direction));
  const int w = source->direction.axis, cells = region->last[w] - region->first[w];
  source->is_sheet = region->is_thin[w];
  source->entry_node = source->direction.sign > 0 ? region->first[w] : region->last[w];
  FW_TRY(check_polarization(grid, source));
  for (int axis = 0; axis < 3; axis++) {
    FW_TRY(check_extent(grid, source, axis));
    FW_TRY(check_mirrors(grid, source, axis));
  }
  FW_TRY(fdtd_check_wave_faces(scene, source, effort));
  source->signal_count = 2 * (cells + 2);
  source->end += 1.2 * (cells + 2) * grid->h * sqrt(source->eps * source->mu);
  return FW_OK;
}

static fw_status read_pulse(const struct fw_node *given, const struct fdtd_scene *scene,
                            struct fdtd_source *source) {
  const struct fw_node *pulse = fw_find(fw_find(source->entry, "pulse") ? source->entry : given, "pulse");
  if (!pulse)
    return fw_refuse("%s: %s has no pulse; give pulse: {f0: ..., tau: ...} for it or for all",
                     source->entry->place, source->name);
  source->pulse = (struct fdtd_pulse){fw_number(pulse, "f0"), fw_number(pulse, "tau")};
  source->end = fdtd_pulse_length(source->pulse);
  const double h = scene->grid->h, f0 = source->pulse.f0, top = f0 + fdtd_pulse_width(source->pulse);
  if (top * fmax(h, scene->grid->dt) >= 0.25)
    return fw_refuse("%s: the pulse reaches frequency %g, which this grid cannot carry; resolution: %g "
                     "would, or a lower f0 or longer tau",
                     pulse->place, top, ceil(10 * top * scene->highest_index));
  if (f0 * h * scene->highest_index * FEWEST_CELLS_A_WAVE > 1)
    fw_warn("%s: a wavelength is only %.2g cells in the densest material; 10 cells are resolution: %g",
            pulse->place, 1 / (f0 * h * scene->highest_index), ceil(10 * f0 * scene->highest_index));
  return FW_OK;
}

static fw_status read_source(struct fw_job *job, const struct fdtd_scene *scene, struct fw_node *entry,
                             struct fdtd_source *source, double *effort) {
  static const char *const keys[][3] = {
      {"a current", "component", "center size amplitude pulse"},
      {"a plane wave", "direction polarization size", "center amplitude pulse"},
      {"a mode source", "direction size", "mode center amplitude pulse"}};
  const struct fdtd_grid *grid = scene->grid;
  source->kind = fw_word(entry, "kind");
  source->entry = entry;
  FW_TRY(fdtd_expect_keys(entry, keys[source->kind][0], keys[source->kind][1], keys[source->kind][2]));
  source->amplitude = fw_find(entry, "amplitude") ? fw_number(entry, "amplitude") : 1;
  FW_TRY(read_pulse(job->parameters, scene, source));
  FW_TRY(fdtd_read_region(grid, entry, source->name, false, &source->region));
  if (source->kind == FDTD_PLANE_WAVE)
    return read_plane_wave(scene, source, effort);
  if (source->kind == FDTD_CURRENT) {
    source->component = fdtd_own_component(grid, fw_word(entry, "component"));
    source->signal_count = 1;
    return FW_OK;
  }
  FW_TRY(fdtd_plan_guide(grid, entry, source->name, &source->region, (int)fw_integer(entry, "mode") + 1,
                         &source->guide));
  source->direction = source->guide.direction;
  source->entry_node = source->region.first[source->direction.axis];
  source->is_sheet = true;
  source->signal_count = 2;
  return FW_OK;
}

fw_status fdtd_read_sources(struct fw_job *job, const struct fdtd_scene *scene,
                            struct fdtd_sources *sources) {
  const struct fw_node *list = fw_find(job->parameters, "sources");
  *sources = (struct fdtd_sources){scene, .count = list ? (int)list->count : 0};
  sources->list = FW_NEW(job->arena, struct fdtd_source, sources->count);
  double effort = planning_effort;
  int plane_waves = 0;
  for (int i = 0; list && i < sources->count; i++) {
    struct fdtd_source *source = &sources->list[i];
    source->name = fw_format(job->arena, "sources.%d", i);
    FW_TRY(read_source(job, scene, list->items[i], source, &effort));
    if ((plane_waves += source->kind == FDTD_PLANE_WAVE) > MOST_PLANE_WAVES)
      return fw_refuse("%s: a case may have %d plane waves at most", source->entry->place, MOST_PLANE_WAVES);
    source->first_signal = sources->signal_count;
    sources->signal_count += source->signal_count;
    sources->end = fmax(sources->end, source->end);
    for (int axis = 0; axis < 3; axis++)
      sources->has_phases |= !source->region.is_thin[axis] && scene->grid->has_bloch[axis];
  }
  return FW_OK;
}

fw_status fdtd_create_sources(struct fw_arena *arena, struct fdtd_sources *sources) {
  for (struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++) {
    if (source->kind == FDTD_PLANE_WAVE)
      FW_TRY(fdtd_check_wave_faces(sources->scene, source, &(double){HUGE_VAL}));
    if (source->kind != FDTD_MODE_SOURCE)
      continue;
    struct fdtd_guide *guide = &source->guide;
    fdtd_create_guide(arena, sources->scene, &source->region, guide);
    FW_TRY(fdtd_solve_guide(guide, source->pulse.f0));
    const size_t bytes = 2 * (size_t)guide->section.points * sizeof(double);
    struct fdtd_mode *profile = &source->profile;
    *profile = guide->modes[guide->count - 1];
    profile->e = memcpy(fw_allocate(arena, 1, bytes), profile->e, bytes);
    profile->g = memcpy(fw_allocate(arena, 1, bytes), profile->g, bytes);
    source->lead = profile->wave_number / (4 * M_PI * source->pulse.f0);
  }
  return FW_OK;
}

// The share of a wave's E that lies along y.
static double share_along_y(const struct fdtd_grid *grid, const struct fdtd_source *source, int member) {
  if (source->kind == FDTD_PLANE_WAVE)
    return pow(fdtd_plane_wave_of(grid, source, member).tangent[1], 2);
  const struct fdtd_section *section = &source->guide.section;
  const double *e = source->profile.e;
  return fdtd_section_overlap(section, e, e, source->direction.axis == 2) /
         fdtd_section_overlap(section, e, e, -1);
}

enum fdtd_idle fdtd_idle_components(const struct fdtd_sources *sources) {
  const struct fdtd_grid *grid = sources->scene->grid;
  const double rounding = 1e-14; // of a mode's share
  if (!grid->layout.is_flat[1])
    return FDTD_NONE_IDLE;
  bool drives_even = false, drives_odd = false;
  for (const struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++)
    for (int member = 0; member < grid->members; member++) {
      const double odd =
          source->kind == FDTD_CURRENT ? source->component % 2 : share_along_y(grid, source, member);
      drives_odd |= odd > rounding;
      drives_even |= odd < 1 - rounding;
    }
  return !drives_odd ? FDTD_ODD_IDLE : !drives_even ? FDTD_EVEN_IDLE : FDTD_NONE_IDLE;
}

void fdtd_rewind_sources(struct fw_arena *arena, struct fdtd_sources *sources, int member) {
  const struct fdtd_grid *grid = sources->scene->grid;
  for (struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++)
    if (source->kind == FDTD_PLANE_WAVE)
      fdtd_create_line(arena, grid, fdtd_plane_wave_of(grid, source, member), source->signal_count / 2,
                       &source->line);
}

// A wave's signals are E and G in turn: for a mode at its plane, and for a plane wave along its line.
void fdtd_next_signals(struct fdtd_sources *sources, int64_t step, double *signals) {
  const double dt = sources->scene->grid->dt, time = (double)step * dt;
  for (struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++) {
    double *own = signals + source->first_signal;
    if (source->kind == FDTD_CURRENT) {
      own[0] = fdtd_pulse_at(source->pulse, source->component < 3 ? time + dt / 2 : time);
    } else if (source->kind == FDTD_MODE_SOURCE) {
      own[0] = fdtd_pulse_at(source->pulse, time);
      own[1] = fdtd_pulse_at(source->pulse, time + dt / 2 + source->lead);
    } else {
      fdtd_step_line_h(&source->line);
      for (int j = 0; j < source->signal_count / 2; j++) {
        own[2 * j] = source->line.e[j];
        own[2 * j + 1] = source->line.g[j];
      }
      fdtd_step_line_e(&source->line, fdtd_pulse_at(source->pulse, time + dt));
    }
  }
}

double fdtd_highest_frequency(const struct fdtd_sources *sources) {
  double highest = 0;
  for (const struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++)
    highest = fmax(highest, source->pulse.f0 + 7 * fdtd_pulse_width(source->pulse));
  return highest;
}

// A mode source's profile is that of one frequency. At another, reciprocity gives how much it launches.
// The amplitude that a mode gets from the source's profile.
static double complex share_in(const struct fdtd_source *source, const struct fdtd_mode *mode,
                               double frequency) {
  const struct fdtd_section *section = &source->guide.section;
  return (fdtd_section_overlap(section, source->profile.e, mode->g, -1) *
              cexp(mode->wave_number / 2 * FDTD_I) +
          fdtd_section_overlap(section, mode->e, source->profile.g, -1) *
              cexp(-2 * M_PI * frequency * source->lead * FDTD_I)) /
         4;
}

// Modes may change places with the frequency, so this finds the one that the source launches most of; or
// NULL.
static fw_status follow_mode(struct fdtd_source *source, double frequency, const struct fdtd_mode **best) {
  const double most = sqrt(0.5), least = 0.1;
  struct fdtd_guide *guide = &source->guide;
  FW_TRY(fdtd_solve_guide(guide, frequency));
  *best = &guide->modes[guide->count - 1];
  if (cabs(share_in(source, *best, frequency)) > most)
    return FW_OK;
  FW_TRY(fdtd_solve_spare_mode(guide));
  for (const struct fdtd_mode *mode = guide->modes; mode < guide->modes + guide->found; mode++)
    if (cabs(share_in(source, mode, frequency)) > cabs(share_in(source, *best, frequency)))
      *best = mode;
  if (cabs(share_in(source, *best, frequency)) >= least)
    return FW_OK;
  *best = NULL;
  if (!source->has_lost_mode)
    fw_warn("at frequency %g the mode of %s is not among the first %d; results over what it launches are NaN "
            "wherever that "
            "is so. Move f0 there, and choose its mode anew",
            frequency, source->name, guide->found);
  source->has_lost_mode = true;
  return FW_OK;
}

fw_status fdtd_launched(const struct fdtd_grid *grid, struct fdtd_source *source, int member,
                        double frequency, double complex *amplitude, double *power) {
  const int w = source->direction.axis;
  const double downstream =
      source->direction.sign * ((source->region.low[w] + source->region.high[w]) / 2 - source->entry_node);
  if (source->kind == FDTD_PLANE_WAVE) {
    const struct fdtd_plane_wave wave = fdtd_plane_wave_of(grid, source, member);
    const struct fdtd_wave_response response = fdtd_wave_response(grid, &wave, wave.eps, wave.mu, frequency);
    *amplitude = source->amplitude * cexp(response.wave_number * (downstream + 1) * FDTD_I);
    *power = cimag(response.wave_number) == 0 ? pow(source->amplitude, 2) * creal(response.admittance) / 2
                                              : (double)NAN;
    return FW_OK;
  }
  const struct fdtd_mode *mode = NULL;
  FW_TRY(follow_mode(source, frequency, &mode));
  *amplitude = mode ? source->amplitude * cexp(mode->wave_number * downstream * FDTD_I) *
                          share_in(source, mode, frequency)
                    : CMPLX(NAN, NAN);
  *power = pow(cabs(*amplitude), 2);
  return FW_OK;
}
