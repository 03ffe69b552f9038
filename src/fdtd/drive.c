#include "fdtd/drive.h"

#include <stdlib.h>

struct fdtd_term {
  int64_t target;
  int32_t signal;
  double weight;
};

// An amount, times a signal, for one component of a stored cell.
struct increment {
  int component, at[3];
  double complex amount;
  int signal;
};

static void add_term(struct fdtd_drive *drive, enum fdtd_moment moment, int64_t target, double complex weight,
                     int signal) {
  const struct fdtd_layout *layout = &drive->engine->layout;
  for (int part = 0; part < layout->parts; part++) {
    const double value = part ? cimag(weight) : creal(weight);
    if (value != 0)
      *FW_APPEND(drive->arena, drive->terms[moment], drive->term_counts[moment]) =
          (struct fdtd_term){target + part * layout->part,
                             signal + (moment == FDTD_AFTER_PASS ? drive->signal_count : 0), value};
  }
}

// Moves `at` along an axis, and says whether it is still stored. On a flat axis it stays.
static bool step_to(const struct fdtd_layout *layout, int at[3], int axis, int way) {
  at[axis] += layout->is_flat[axis] ? 0 : way;
  return at[axis] >= 0 && at[axis] < layout->size[axis];
}

// The increment changes a slope of the other field's update. For H that update lies ahead and must not feel
// it; for E it is past, and should have.
static void amend_slope(struct fdtd_drive *drive, enum fdtd_moment moment, const struct increment *increment,
                        int axis, const int at[3], double complex slope) {
  const struct fdtd_layout *layout = &drive->engine->layout;
  const enum fdtd_field other = increment->component < 3 ? FDTD_H : FDTD_E;
  const int k = (increment->component - axis + 2) % 3, component = 3 * (int)other + (axis + 2 - k) % 3;
  const double decay = drive->engine->decay[axis][other][at[axis]];
  const double factor =
      (k ? -1 : 1) * fdtd_coefficient_at(drive->medium, component, at) * (other == FDTD_E ? decay : 1);
  add_term(drive, moment, fdtd_offset(layout, component, at[0], at[1], at[2]), factor * slope,
           increment->signal);
  if (decay != 1)
    add_term(drive, moment,
             fdtd_psi_offset(layout, axis, at[0], at[1], at[2]) + (2 * other + k) * layout->layers[axis].slot,
             ((other == FDTD_E ? decay : 1 / decay) - 1) * slope, increment->signal);
}

// In both steps. The first step's H and the second's E can be added as they are; the other two fall inside.
static void add_increment(struct fdtd_drive *drive, const struct increment *increment) {
  const struct fdtd_layout *layout = &drive->engine->layout;
  const bool is_electric = increment->component < 3;
  const bool is_direct = drive->engine->runs_errands;
  const enum fdtd_moment before =
      is_electric && (drive->has_poles || is_direct) ? FDTD_BEFORE_PASS : FDTD_BEFORE_POLES;
  const int64_t target =
      fdtd_offset(layout, increment->component, increment->at[0], increment->at[1], increment->at[2]);
  add_term(drive, before, target, increment->amount, increment->signal);
  if (is_direct)
    return;
  add_term(drive, FDTD_AFTER_PASS, target, increment->amount, increment->signal);
  const int way = is_electric ? -1 : 1;
  const enum fdtd_moment moment = is_electric ? before : FDTD_AFTER_PASS;
  for (int axis = 0; axis < 3; axis++) {
    if (axis == increment->component % 3 || layout->is_flat[axis])
      continue;
    int at[3] = {increment->at[0], increment->at[1], increment->at[2]};
    amend_slope(drive, moment, increment, axis, at, way * increment->amount);
    if (step_to(layout, at, axis, way))
      amend_slope(drive, moment, increment, axis, at, -way * increment->amount);
  }
}

// A current in a cut cell reaches the other components through the nodes at the ends of its edge.
static void add_off_diagonal(struct fdtd_drive *drive, const struct increment *curl) {
  const struct fdtd_layout *layout = &drive->engine->layout;
  const int b = curl->component;
  for (int end = 0; end < 2; end++)
    for (int k = 1; k < 3; k++) {
      struct increment increment = *curl;
      const int a = increment.component = (b + k) % 3;
      if (!step_to(layout, increment.at, b, end))
        continue;
      increment.amount *= fdtd_record_value(layout, &drive->medium->nodes, 3 - a - b, increment.at);
      if (increment.amount == 0)
        continue;
      add_increment(drive, &increment);
      if (step_to(layout, increment.at, a, -1))
        add_increment(drive, &increment);
    }
}

struct copies {
  int count, at[2 * FDTD_GHOSTS + 2];
  double complex factors[2 * FDTD_GHOSTS + 2];
};

// The stored cells that hold an index along an axis: itself, and its ghosts beyond the walls.
static void find_copies(const struct fdtd_drive *drive, int axis, int index, bool is_half,
                        struct copies *copies) {
  const struct fdtd_grid *grid = drive->engine->grid;
  const struct fdtd_image inside = fdtd_resolve(grid, drive->member, axis, index, is_half);
  const bool is_near_wall =
      inside.index <= FDTD_GHOSTS || inside.index + FDTD_GHOSTS + 1 >= grid->cells[axis];
  copies->count = 0;
  for (int i = 0; inside.factor != 0 && i < (is_near_wall ? 2 * FDTD_GHOSTS + 2 : 1); i++) {
    const int other = i == 0 ? inside.index : i <= FDTD_GHOSTS ? -i : grid->cells[axis] + i - FDTD_GHOSTS - 1;
    const int at = other - grid->origin[axis];
    if (at < 0 || at >= grid->layout.size[axis] || (i > 0 && other == inside.index))
      continue;
    const struct fdtd_image image =
        i == 0 ? (struct fdtd_image){other, 1} : fdtd_resolve(grid, drive->member, axis, other, is_half);
    if (image.index == inside.index && image.factor != 0) {
      copies->at[copies->count] = at;
      copies->factors[copies->count++] = image.factor * conj(inside.factor);
    }
  }
}

void fdtd_drive_curl(struct fdtd_drive *drive, int component, const int index[3], double complex weight,
                     int signal) {
  if (drive->engine->layout.idle >> component & 1)
    return;
  struct copies copies[3];
  for (int axis = 0; axis < 3; axis++)
    find_copies(drive, axis, index[axis], fdtd_is_half(component, axis), &copies[axis]);
  for (int k = 0; k < copies[2].count; k++)
    for (int j = 0; j < copies[1].count; j++)
      for (int i = 0; i < copies[0].count; i++) {
        struct increment increment = {component,
                                      {copies[0].at[i], copies[1].at[j], copies[2].at[k]},
                                      weight * copies[0].factors[i] * copies[1].factors[j] *
                                          copies[2].factors[k],
                                      signal};
        if (component < 3)
          add_off_diagonal(drive, &increment);
        increment.amount *=
            (component < 3 ? 1 : -1) * fdtd_coefficient_at(drive->medium, component, increment.at);
        if (increment.amount != 0)
          add_increment(drive, &increment);
      }
}

// A total order, so that every rank that holds a cell sums its terms alike.
static int by_target(const void *first, const void *second) {
  const struct fdtd_term *a = first, *b = second;
  if (a->target != b->target)
    return a->target > b->target ? 1 : -1;
  return a->signal != b->signal ? a->signal - b->signal : (a->weight > b->weight) - (a->weight < b->weight);
}

static fw_status upload_terms(const struct fdtd_grid *grid, const struct fw_device *device,
                              const struct fdtd_term *terms, int64_t count,
                              struct fdtd_injection *injection) {
  FW_LOCAL_ARENA(arena);
  int64_t *targets = FW_NEW(&arena, int64_t, count), *first = FW_NEW(&arena, int64_t, count + 1), merged = 0;
  int32_t *signal_of = FW_NEW(&arena, int32_t, count);
  double *weights = FW_NEW(&arena, double, count);
  for (int64_t i = 0; i < count; i++) {
    const bool is_new_target = i == 0 || terms[i].target != terms[i - 1].target;
    if (is_new_target)
      targets[injection->count++] = terms[i].target;
    if (is_new_target || terms[i].signal != terms[i - 1].signal)
      signal_of[merged++] = terms[i].signal;
    weights[merged - 1] += terms[i].weight;
    first[injection->count] = merged;
  }
  FW_TRY(fw_device_upload(device, &injection->targets, targets, (size_t)injection->count * sizeof *targets));
  FW_TRY(fw_device_upload(device, &injection->first, first, (size_t)(injection->count + 1) * sizeof *first));
  FW_TRY(fw_device_upload(device, &injection->signal_of, signal_of, (size_t)merged * sizeof *signal_of));
  return fdtd_upload_reals(grid, device, &injection->weights, weights, merged);
}

fw_status fdtd_upload_drive(struct fdtd_drive *drive, const struct fw_device *device,
                            struct fdtd_injection injections[FDTD_MOMENTS]) {
#pragma omp parallel for if (drive->term_counts[FDTD_AFTER_PASS] > 10000)
  for (int moment = 0; moment < FDTD_MOMENTS; moment++)
    if (drive->terms[moment])
      qsort(drive->terms[moment], (size_t)drive->term_counts[moment], sizeof(struct fdtd_term), by_target);
  for (int moment = 0; moment < FDTD_MOMENTS; moment++) {
    injections[moment] = (struct fdtd_injection){0};
    if (drive->terms[moment])
      FW_TRY(upload_terms(drive->engine->grid, device, drive->terms[moment], drive->term_counts[moment],
                          &injections[moment]));
  }
  return FW_OK;
}
