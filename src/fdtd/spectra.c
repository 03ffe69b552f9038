#include "fdtd/spectra.h"

#include "core/log.h"
#include "fdtd/far_field.h"
#include "fdtd/frames.h"

// For one frequency after another.
struct room {
  void *sums;
  double complex *values;
};

static fw_status gather(const struct fdtd_report *report, int member, int64_t f, struct room room,
                        struct fdtd_surface *surface) {
  const struct fdtd_recorder *recorder = &report->monitor->recorder;
  *surface = (struct fdtd_surface){&report->simulation->grid, report->monitor, room.values,
                                   recorder->frequencies[f]};
  return fdtd_gather_sums(
      recorder, member, f,
      1 / fdtd_pulse_spectrum(report->simulation->sources.list[0].pulse, surface->frequency), room.sums,
      room.values);
}

// Moves waves from the plane of nodes to where the monitor was asked for, and names them by a direction's
// sign.
static void store_waves(const struct fdtd_monitor *monitor, struct fdtd_waves waves,
                        double complex wave_number, int sign, double complex launched,
                        double complex *forward, double complex *backward) {
  const struct fdtd_face *face = &monitor->faces[0];
  const double complex shift = cexp(wave_number * (monitor->region.low[face->normal] - face->node) * FDTD_I);
  *(sign > 0 ? forward : backward) = waves.up * shift / launched;
  *(sign > 0 ? backward : forward) = waves.down / shift / launched;
}

static bool faces_sheet(const struct fdtd_monitor *monitor, const struct fdtd_source *source) {
  if (source->kind != FDTD_PLANE_WAVE || !source->is_sheet || !monitor->is_plane)
    return false;
  for (int axis = 0; axis < 3; axis++)
    if (axis != source->direction.axis &&
        !(monitor->region.is_open[axis][0] && monitor->region.is_open[axis][1]))
      return false;
  return true;
}

// In the medium at the monitor's middle.
static struct fdtd_wave_response response_at(const struct fdtd_scene *scene,
                                             const struct fdtd_monitor *monitor,
                                             const struct fdtd_plane_wave *wave, double frequency) {
  int index[3];
  for (int axis = 0; axis < 3; axis++)
    index[axis] = (monitor->region.first[axis] + monitor->region.last[axis]) / 2;
  struct fdtd_local_medium electric, magnetic;
  fdtd_medium_at_index(scene, &scene->all, (monitor->faces[0].normal + 1) % 3, index, &electric);
  fdtd_medium_at_index(scene, &scene->all, 3 + monitor->faces[0].normal, index, &magnetic);
  return fdtd_wave_response(scene->grid, wave, fdtd_medium_response(&electric, frequency),
                            1 / magnetic.inverse, frequency);
}

static void say_range(const struct fdtd_monitor *monitor, const char *name, const double *values,
                      int64_t count) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (int64_t i = 0; i < count; i++) {
    low = fmin(low, values[i]);
    high = fmax(high, values[i]);
  }
  fw_say("%s: %s from %.5g to %.5g", monitor->entry->name, name, low, high);
}

static fw_status report_flux(const struct fdtd_report *report, struct fdtd_axis frequency, struct room room) {
  const struct fdtd_grid *grid = &report->simulation->grid;
  const struct fdtd_monitor *monitor = report->monitor;
  struct fdtd_source *source = &report->simulation->sources.list[0];
  const bool is_plane_wave = source->kind == FDTD_PLANE_WAVE, is_area = is_plane_wave && !monitor->is_plane;
  const char *ratio_name = is_area ? "cross_section" : "fraction";
  double *flux = fdtd_add_result(report, "flux", "1",
                                 monitor->is_plane ? "power along the positive axis, per unit source"
                                                   : "power outward, per unit source",
                                 FW_FLOAT64, 1, &frequency);
  double *ratio = NULL;
  double complex *forward = NULL, *backward = NULL;
  if (source->kind != FDTD_CURRENT)
    ratio = fdtd_add_result(report, ratio_name, is_area ? "a^2" : "1",
                            is_area ? "flux over the incident intensity" : "flux over the incident power",
                            FW_FLOAT64, 1, &frequency);
  if (faces_sheet(monitor, source)) {
    forward = fdtd_add_result(report, "forward", "1",
                              "tangential E of the zeroth order going the source's way, over the incident",
                              FW_COMPLEX128, 1, &frequency);
    backward = fdtd_add_result(report, "backward", "1", "the same going the other way", FW_COMPLEX128, 1,
                               &frequency);
  }
  for (int64_t at = 0; at < grid->members * frequency.count; at++) {
    const int member = (int)(at / frequency.count);
    struct fdtd_surface surface;
    FW_TRY(gather(report, member, at % frequency.count, room, &surface));
    flux[at] = fdtd_flux_through(&surface, source->kind == FDTD_CURRENT);
    if (!ratio)
      continue;
    double complex launched = 0;
    double power = 0;
    FW_TRY(fdtd_launched(grid, source, member, surface.frequency, &launched, &power));
    ratio[at] = flux[at] / (power * (is_plane_wave && !is_area
                                         ? fdtd_region_area(grid, &source->region, source->direction.axis)
                                         : 1));
    if (!forward || isnan(power))
      continue;
    const struct fdtd_plane_wave wave = fdtd_plane_wave_of(grid, source, member);
    const struct fdtd_wave_response response =
        response_at(&report->simulation->scene, monitor, &wave, surface.frequency);
    store_waves(monitor, fdtd_order_amplitudes(&surface, member, &wave, response.admittance),
                response.wave_number, source->direction.sign, launched, &forward[at], &backward[at]);
  }
  say_range(monitor, ratio ? ratio_name : "flux", ratio ? ratio : flux, grid->members * frequency.count);
  return FW_OK;
}

static fw_status report_far_field(const struct fdtd_report *report, struct fdtd_axis frequency,
                                  struct room room) {
  const struct fdtd_monitor *monitor = report->monitor;
  const struct fdtd_axis axes[3] = {frequency,
                                    fdtd_add_axis(report, "theta", "degrees", "angle from +z",
                                                  monitor->angles[0], monitor->angle_counts[0]),
                                    fdtd_add_axis(report, "phi", "degrees", "angle about z from +x",
                                                  monitor->angles[1], monitor->angle_counts[1])};
  double complex *e_theta = fdtd_add_result(
      report, "e_theta", "a", "R E exp(-i k R) along theta, per unit source", FW_COMPLEX128, 3, axes);
  double complex *e_phi = fdtd_add_result(report, "e_phi", "a", "R E exp(-i k R) along phi, per unit source",
                                          FW_COMPLEX128, 3, axes);
  for (int64_t at = 0; at < report->simulation->grid.members * frequency.count; at++) {
    struct fdtd_surface surface;
    FW_TRY(gather(report, (int)(at / frequency.count), at % frequency.count, room, &surface));
    FW_TRY(fdtd_far_field(&surface, e_theta + at * axes[1].count * axes[2].count,
                          e_phi + at * axes[1].count * axes[2].count));
  }
  return FW_OK;
}

static fw_status report_modes(const struct fdtd_report *report, struct fdtd_axis frequency,
                              struct room room) {
  const struct fdtd_grid *grid = &report->simulation->grid;
  const struct fdtd_sources *sources = &report->simulation->sources;
  struct fdtd_guide *guide = &report->monitor->guide;
  const struct fdtd_axis axes[2] = {{guide->count}, frequency};
  double *n_eff = fdtd_add_result(report, "n_eff", "1", "effective index", FW_FLOAT64, 2, axes);
  double *te_fraction =
      fdtd_add_result(report, "te_fraction", "1", "share of the transverse E^2 along the first axis across",
                      FW_FLOAT64, 2, axes);
  double complex *forward = NULL, *backward = NULL;
  if (sources->count > 0) {
    forward = fdtd_add_result(report, "forward", "1", "amplitude along the direction, over the launched one",
                              FW_COMPLEX128, 2, axes);
    backward =
        fdtd_add_result(report, "backward", "1", "amplitude against the direction, over the launched one",
                        FW_COMPLEX128, 2, axes);
  }
  for (int64_t f = 0; f < frequency.count; f++) {
    FW_TRY(fdtd_solve_guide(guide, report->monitor->recorder.frequencies[f]));
    for (int member = 0; member < grid->members; member++) {
      struct fdtd_surface surface = {0};
      double complex launched = 1;
      double power = 0;
      if (forward)
        FW_TRY(gather(report, member, f, room, &surface));
      if (forward && sources->list[0].kind == FDTD_MODE_SOURCE)
        FW_TRY(fdtd_launched(grid, &sources->list[0], member, surface.frequency, &launched, &power));
      for (int i = 0; i < guide->count; i++) {
        const struct fdtd_mode *mode = &guide->modes[i];
        const int64_t at = ((int64_t)member * guide->count + i) * frequency.count + f;
        n_eff[at] = mode->n_eff;
        te_fraction[at] = mode->te_fraction;
        if (forward)
          store_waves(report->monitor, fdtd_mode_amplitudes(&surface, mode), mode->wave_number,
                      guide->direction.sign, launched, &forward[at], &backward[at]);
      }
    }
  }
  const int64_t middle = frequency.count / 2;
  for (int64_t i = 0, at = middle; i < guide->count; i++, at += frequency.count) {
    FW_LOCAL_ARENA(arena);
    fw_say("%s: mode %ld at frequency %g has n_eff %.6g, %.0f%% TE%s", report->monitor->entry->name, i,
           report->monitor->recorder.frequencies[middle], n_eff[at], 100 * te_fraction[at],
           forward ? fw_format(&arena, ", power %.4g forward and %.4g backward", pow(cabs(forward[at]), 2),
                               pow(cabs(backward[at]), 2))
                   : "");
  }
  return FW_OK;
}

// One component of a dft, which stays on the devices until it is written.
struct transform {
  const struct fdtd_simulation *simulation;
  const struct fdtd_recorder *recorder;
  int component;
  struct fdtd_window *sums;
};

static fw_status get_transform(void *context, const struct fw_box *box, void *buffer) {
  FW_LOCAL_ARENA(arena);
  const struct transform *transform = context;
  const struct fdtd_grid *grid = &transform->simulation->grid;
  const int lead = grid->is_sweep;
  const int64_t *start = box->start + lead, *count = box->count + lead,
                points = count[1] * count[2] * count[3];
  const struct fw_box planar = {{lead ? box->start[0] : 0, start[0], 0, start[1], start[2], start[3]},
                                {lead ? box->count[0] : 1, count[0], 2, count[1], count[2], count[3]}};
  void *sums = fw_allocate(&arena, (size_t)fw_box_size(&planar, 6), grid->real_bytes);
  FW_TRY(fdtd_window_get(transform->sums, &planar, sums));
  for (int64_t block = 0; block < planar.count[0] * count[0]; block++) {
    const double frequency = transform->recorder->frequencies[start[0] + block % count[0]];
    const double complex factor =
        fdtd_sum_factor(grid, transform->component, frequency) /
        fdtd_pulse_spectrum(transform->simulation->sources.list[0].pulse, frequency);
#pragma omp parallel for if (points > FDTD_VALUES_WORTH_THREADS)
    for (int64_t i = 0; i < points; i++) {
      const double complex value = factor * CMPLX(fdtd_real_at(grid, sums, 2 * block * points + i),
                                                  fdtd_real_at(grid, sums, (2 * block + 1) * points + i));
      fdtd_set_real(grid, buffer, 2 * (block * points + i), creal(value));
      fdtd_set_real(grid, buffer, 2 * (block * points + i) + 1, cimag(value));
    }
  }
  return FW_OK;
}

static void report_dft(const struct fdtd_report *report, struct fdtd_axis frequency) {
  const struct fdtd_grid *grid = &report->simulation->grid;
  const struct fdtd_recorder *recorder = &report->monitor->recorder;
  const char *scales[3];
  fdtd_add_coordinates(report->results, grid, report->monitor, report->monitor->path, scales);
  for (int patch = 0; patch < recorder->patch_count; patch++) {
    const struct fw_array sums = fdtd_patch_array(report->results->arena, recorder, patch, true);
    struct transform *transform = FW_NEW(report->results->arena, struct transform, 1);
    *transform =
        (struct transform){report->simulation, recorder, recorder->patches[patch].component, sums.context};
    struct fw_array array = {fdtd_component_name(grid, transform->component),
                             "1",
                             "complex field per unit source",
                             grid->precision == FW_DOUBLE ? FW_COMPLEX128 : FW_COMPLEX64,
                             .holding = FW_SPLIT,
                             .get = get_transform,
                             .context = transform};
    fdtd_shape_result(
        report, &array, 4,
        (struct fdtd_axis[]){
            frequency, {sums.shape[3], scales[0]}, {sums.shape[4], scales[1]}, {sums.shape[5], scales[2]}});
    array.owned = fw_whole_box(&array);
    for (int i = 1; i <= 3; i++) {
      array.owned.start[array.axes - i] = sums.owned.start[6 - i];
      array.owned.count[array.axes - i] = sums.owned.count[6 - i];
    }
    fw_add_array(report->results, array);
  }
}

fw_status fdtd_report_spectra(const struct fdtd_report *report) {
  const struct fdtd_recorder *recorder = &report->monitor->recorder;
  const struct fdtd_axis frequency = fdtd_add_axis(report, "frequency", "c/a", "frequency",
                                                   recorder->frequencies, recorder->frequency_count);
  if (report->monitor->kind == FDTD_DFT) {
    report_dft(report, frequency);
    return FW_OK;
  }
  FW_LOCAL_ARENA(arena);
  struct room room = {.values = FW_NEW(&arena, double complex, recorder->points)};
  struct fw_device device = report->simulation->job->device;
  device.arena = &arena;
  FW_TRY(fw_staging_allocate(&device, &room.sums,
                             2 * (size_t)recorder->sampling.stride * report->simulation->grid.real_bytes));
  return report->monitor->kind == FDTD_FLUX        ? report_flux(report, frequency, room)
         : report->monitor->kind == FDTD_FAR_FIELD ? report_far_field(report, frequency, room)
                                                   : report_modes(report, frequency, room);
}
