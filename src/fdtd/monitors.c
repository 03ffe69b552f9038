#include "fdtd/monitors.h"

#include "fdtd/parameters.h"
#include "io/ranges.h"

// Below this share of its peak, a pulse's spectrum is lost in the rounding and the cutting of a run.
static const double weakest_excitation = 1e-4;

enum { MOST_SERIES_VALUES = 2000000 }; // frequencies and angles, of all monitors together

const char *const fdtd_component_names[6] = {"ex", "ey", "ez", "hx", "hy", "hz"};

static fw_status count_series(const struct fw_node *named) {
  static const char *const keys[] = {"frequencies", "theta", "phi"};
  int64_t count = 0;
  for (int64_t i = 0; named && i < 3 * named->count; i++)
    if ((count += fw_count_values(named->items[i / 3], keys[i % 3])) > MOST_SERIES_VALUES)
      return fw_refuse("%s: the monitors may hold %d frequencies and angles in all; ask for fewer",
                       fw_place(named->items[i / 3], keys[i % 3]), MOST_SERIES_VALUES);
  return FW_OK;
}

static double excitation(struct fdtd_pulse pulse, double frequency) {
  const double peak = cabs(fdtd_pulse_spectrum(pulse, fmax(pulse.f0, fdtd_pulse_width(pulse))));
  return cabs(fdtd_pulse_spectrum(pulse, frequency)) / peak;
}

static fw_status refuse_unexcited(const struct fdtd_monitor *monitor, const char *key,
                                  struct fdtd_pulse pulse, double frequency, double lowest, double highest) {
  const double f0 = (lowest + highest) / 2;
  return fw_refuse("%s: the pulse does not excite frequency %g of %s: it has %.1g of its peak there; pulse: "
                   "{f0: %.3g, tau: %.2g} would cover it all",
                   fw_place(monitor->entry, key), frequency, monitor->name, excitation(pulse, frequency), f0,
                   1 / (M_PI * fmax(highest - lowest, f0 / 2)));
}

static fw_status check_propagation(const struct fdtd_grid *grid, const struct fdtd_source *source,
                                   const struct fdtd_monitor *monitor, double lowest) {
  if (source->kind != FDTD_PLANE_WAVE || grid->is_sweep)
    return FW_OK;
  const struct fdtd_plane_wave wave = fdtd_plane_wave_of(grid, source, 0);
  const double cutoff =
      asin(wave.transverse * grid->courant / (2 * sqrt(wave.eps * wave.mu))) / (M_PI * grid->dt);
  if (lowest > cutoff)
    return FW_OK;
  return fw_refuse("%s: under this bloch the plane wave does not propagate at frequency %g; stay above %.4g",
                   fw_place(monitor->entry, "frequencies"), lowest, cutoff);
}

// Sampling is as sparse as it can be without folding any frequency of the pulses onto a monitored one.
static fw_status read_frequencies(struct fw_arena *arena, const struct fdtd_sources *sources,
                                  struct fdtd_monitor *monitor) {
  const struct fdtd_grid *grid = sources->scene->grid;
  struct fdtd_recorder *recorder = &monitor->recorder;
  double *frequencies = NULL;
  FW_TRY(fw_read_values(arena, monitor->entry, "frequencies", &frequencies, &recorder->frequency_count));
  double lowest = HUGE_VAL, highest = 0;
  recorder->frequencies = frequencies;
  for (int64_t i = 0; i < recorder->frequency_count; i++) {
    lowest = fmin(lowest, frequencies[i]);
    highest = fmax(highest, frequencies[i]);
  }
  const double limit = 0.25 / fmax(grid->h, grid->dt);
  if (lowest <= 0 || highest >= limit)
    return fw_refuse("%s: frequency %g is not between 0 and %g, the most that this grid carries",
                     fw_place(monitor->entry, "frequencies"), lowest <= 0 ? lowest : highest, limit);
  for (int end = 0; sources->count > 0 && end < 2; end++) // a pulse's spectrum has one peak
    if (excitation(sources->list[0].pulse, end ? highest : lowest) < weakest_excitation)
      return refuse_unexcited(monitor, "frequencies", sources->list[0].pulse, end ? highest : lowest, lowest,
                              highest);
  recorder->interval = FDTD_CHUNK;
  while (recorder->interval > 1 &&
         2 * recorder->interval * grid->dt * (highest + fdtd_highest_frequency(sources)) >= 1)
    recorder->interval /= 2;
  return sources->count > 0 ? check_propagation(grid, &sources->list[0], monitor, lowest) : FW_OK;
}

static fw_status check_band(const struct fdtd_sources *sources, const struct fdtd_monitor *monitor) {
  const double low = fw_number(monitor->entry, "band.0"), high = fw_number(monitor->entry, "band.1");
  const double limit = 0.25 / sources->scene->grid->dt;
  if (low >= high || high > limit)
    return fw_refuse("%s: band must rise, and end below %g", fw_place(monitor->entry, "band"), limit);
  double nearest = low;
  for (const struct fdtd_source *source = sources->list; source < sources->list + sources->count; source++) {
    nearest = fmin(fmax(fmax(source->pulse.f0, fdtd_pulse_width(source->pulse)), low), high);
    if (excitation(source->pulse, nearest) >= weakest_excitation)
      return FW_OK;
  }
  return refuse_unexcited(monitor, "band", sources->list[sources->count - 1].pulse, nearest, low, high);
}

double fdtd_box_start(const struct fdtd_region *region, int axis) {
  return region->is_thin[axis] ? region->low[axis] : region->first[axis];
}

// All components are brought to the nodes; along an axis without extent, to the very place asked for.
static void add_box(const struct fdtd_grid *grid, struct fdtd_monitor *monitor) {
  const uint64_t wanted =
      fw_find(monitor->entry, "components") ? fw_word_set(monitor->entry, "components") : 63;
  double start[3];
  int count[3];
  for (int axis = 0; axis < 3; axis++) {
    start[axis] = fdtd_box_start(&monitor->region, axis);
    count[axis] = fdtd_region_count(&monitor->region, axis, false);
  }
  for (int component = 0; component < 6; component++)
    if (wanted >> component & 1)
      fdtd_add_patch(grid, &monitor->recorder, fdtd_own_component(grid, component), start, count);
}

static void add_face(const struct fdtd_grid *grid, struct fdtd_monitor *monitor, struct fdtd_face face) {
  monitor->faces[monitor->face_count++] = face;
  for (int k = 0; k < 2; k++) {
    const int component = (face.normal + 1 + k) % 3;
    double start[3];
    int count[3];
    for (int axis = 0; axis < 3; axis++) {
      start[axis] = axis == face.normal ? face.node : monitor->region.first[axis] + 0.5 * (axis == component);
      count[axis] = axis == face.normal ? 1 : fdtd_region_count(&monitor->region, axis, axis == component);
    }
    fdtd_add_patch(grid, &monitor->recorder, component, start, count);
    fdtd_add_patch(grid, &monitor->recorder, 3 + (face.normal + 2 - k) % 3, start, count);
  }
}

static bool is_absorbed(const struct fdtd_grid *grid, int axis, double cells) {
  return fdtd_depth(grid, FDTD_PML, axis, cells) > 0 || fdtd_depth(grid, FDTD_ABSORBER, axis, cells) > 0;
}

// A box has no face where nothing passes: on a wall, or across a whole period.
static fw_status add_surface(const struct fdtd_grid *grid, struct fdtd_monitor *monitor) {
  const struct fdtd_region *region = &monitor->region;
  int normal = -1;
  for (int axis = 0; axis < 3; axis++) {
    if (region->first[axis] == region->last[axis] && (normal >= 0 || !region->is_thin[axis]))
      return fw_refuse("%s: %s must be a plane or a box; it spans no cell along %c",
                       fw_place(monitor->entry, "size"), monitor->name, fdtd_axis_name(grid, axis));
    normal = region->is_thin[axis] ? axis : normal;
  }
  monitor->is_plane = normal >= 0;
  if (monitor->is_plane)
    add_face(grid, monitor, (struct fdtd_face){normal, region->first[normal], 1});
  for (int face = 0; !monitor->is_plane && face < 6; face++) {
    const int axis = face / 2, side = face % 2, node = side ? region->last[axis] : region->first[axis];
    if (is_absorbed(grid, axis, node))
      return fw_refuse("%s: a face of the box %s lies in the PML along %c; make it smaller",
                       fw_place(monitor->entry, "size"), monitor->name, fdtd_axis_name(grid, axis));
    if (!region->is_open[axis][side])
      add_face(grid, monitor, (struct fdtd_face){axis, node, side ? 1 : -1});
  }
  if (monitor->face_count == 0)
    return fw_refuse("%s: the box %s fills the cell, so nothing can leave it",
                     fw_place(monitor->entry, "size"), monitor->name);
  return FW_OK;
}

static fw_status read_far_field(struct fw_arena *arena, const struct fdtd_scene *scene,
                                struct fdtd_monitor *monitor) {
  const struct fdtd_grid *grid = scene->grid;
  if (monitor->face_count < 6)
    return fw_refuse("%s: a far field needs a closed box in three dimensions, clear of the walls",
                     fw_place(monitor->entry, "size"));
  struct fdtd_view view = fdtd_empty_view(arena, scene);
  for (const struct fdtd_face *face = monitor->faces; face < monitor->faces + 6; face++) {
    struct fdtd_cuboid plane;
    for (int axis = 0; axis < 3; axis++) {
      const double low =
          fdtd_position(grid, axis, axis == face->normal ? face->node : monitor->region.first[axis], false);
      const double high =
          fdtd_position(grid, axis, axis == face->normal ? face->node : monitor->region.last[axis], false);
      plane.center[axis] = (low + high) / 2;
      plane.reach[axis] = (high - low) / 2;
    }
    fdtd_narrow_view(&scene->all, &plane, &view);
    if (view.count > 0 || view.base->is_pec || view.base->current_count > 0 ||
        (monitor->surroundings && view.base != monitor->surroundings))
      return fw_refuse("%s: the faces of %s must lie in one medium, without poles or conductivity; make the "
                       "box hold all objects",
                       monitor->entry->place, monitor->name);
    monitor->surroundings = view.base;
  }
  for (int i = 0; i < 2; i++)
    FW_TRY(fw_read_values(arena, monitor->entry, i ? "phi" : "theta", &monitor->angles[i],
                          &monitor->angle_counts[i]));
  return FW_OK;
}

static fw_status read_monitor(struct fw_job *job, const struct fdtd_sources *sources, struct fw_node *entry,
                              struct fdtd_monitor *monitor) {
  static const char *const keys[][3] = {{"a probe", "component", "center"},
                                        {"a monitor of resonances", "component band", "center"},
                                        {"a monitor of frames", "every", "center size components"},
                                        {"a dft monitor", "frequencies", "center size components"},
                                        {"a flux monitor", "size frequencies", "center"},
                                        {"a far field", "size frequencies theta phi", "center"},
                                        {"a mode monitor", "size frequencies direction", "center modes"}};
  const struct fdtd_grid *grid = sources->scene->grid;
  const enum fdtd_monitor_kind kind = fw_word(entry, "kind");
  *monitor = (struct fdtd_monitor){kind, entry, fw_format(job->arena, "monitors.%s", entry->name),
                                   fw_format(job->arena, "/monitors/%s", entry->name)};
  FW_TRY(fdtd_expect_keys(entry, keys[kind][0], keys[kind][1], keys[kind][2]));
  if (sources->count == 0 && kind != FDTD_MODE)
    return fw_refuse("%s: %s has nothing to record, since there are no sources", entry->place, monitor->name);
  FW_TRY(fdtd_read_region(grid, entry, monitor->name, kind == FDTD_FRAMES || kind == FDTD_DFT,
                          &monitor->region));
  if (kind <= FDTD_RESONANCES) {
    monitor->component = fdtd_own_component(grid, fw_word(entry, "component"));
    return kind == FDTD_RESONANCES ? check_band(sources, monitor) : FW_OK;
  }
  if (kind <= FDTD_DFT)
    add_box(grid, monitor);
  if (kind == FDTD_FRAMES) {
    monitor->recorder.interval =
        (int)fmin(fmax(round(fw_number(entry, "every") / (2 * grid->dt)), 1), INT32_MAX);
    return grid->is_sweep
               ? fw_refuse("%s: frames are not written in a sweep; give one bloch vector", entry->place)
               : FW_OK;
  }
  FW_TRY(read_frequencies(job->arena, sources, monitor));
  if (kind == FDTD_MODE)
    FW_TRY(fdtd_plan_guide(grid, entry, monitor->name, &monitor->region,
                           (int)fw_max(fw_integer(entry, "modes"), 1), &monitor->guide));
  if (kind >= FDTD_FLUX)
    FW_TRY(add_surface(grid, monitor));
  return kind == FDTD_FAR_FIELD ? read_far_field(job->arena, sources->scene, monitor) : FW_OK;
}

fw_status fdtd_read_monitors(struct fw_job *job, const struct fdtd_sources *sources,
                             struct fdtd_monitors *monitors) {
  const struct fw_node *named = fw_find(job->parameters, "monitors");
  FW_TRY(count_series(named));
  *monitors = (struct fdtd_monitors){.count = named ? (int)named->count : 0};
  monitors->list = FW_NEW(job->arena, struct fdtd_monitor, monitors->count);
  for (int i = 0; named && i < monitors->count; i++) {
    FW_TRY(read_monitor(job, sources, named->items[i], &monitors->list[i]));
    if (monitors->list[i].kind <= FDTD_RESONANCES)
      monitors->list[i].column = monitors->columns++;
  }
  return FW_OK;
}
