// A pass is two plain steps. Sources, poles and off-diagonal terms only add to a step's result. The CPU runs
// them as errands on its way, all but the second step's off-diagonal terms.
//
// A GPU's tiles overlap, so there they are increments, kept out of the pass. What the first step adds to E is
// worked out beforehand and added to the old E, together with the change to H that hides it from H's update.
// What the second adds follows the pass. All this is done in the ghosts too, so one exchange serves.
//
// Stiff poles would magnify the rounding that sets a ghost apart from its cell. They are increments on the
// CPU too, and have a further exchange.
#include "fdtd/stepper.h"

typedef fw_status listed_stage(struct fw_stream *stream, const struct fdtd_tiling *tiling,
                               const struct fdtd_listed *work);

static fw_status run(const struct fdtd_stepper *stepper, listed_stage *stage, struct fdtd_list list,
                     int state) {
  if (list.count == 0)
    return FW_OK;
  const struct fdtd_listed work = fdtd_work_on(stepper->engine, &stepper->lists, list, state);
  return stage(stepper->engine->stream, stepper->engine->tiling, &work);
}

// Steps are counted from the start of the chunk.
static struct fdtd_injection injection_at(const struct fdtd_stepper *stepper, enum fdtd_moment moment,
                                          int step, int state) {
  const struct fdtd_engine *engine = stepper->engine;
  struct fdtd_injection work = stepper->injections[moment];
  work.count *= !stepper->is_silent;
  work.signals =
      fdtd_reals_after(engine->grid, stepper->signals.device, (int64_t)step * stepper->signal_count);
  work.state = engine->copies[state];
  return work;
}

static fw_status inject(const struct fdtd_stepper *stepper, enum fdtd_moment moment, int step, int state) {
  const struct fdtd_injection work = injection_at(stepper, moment, step, state);
  return FDTD_LAUNCH(stepper->engine, inject, &work);
}

static struct fdtd_tapping tapping_at(const struct fdtd_stepper *stepper, int step, int state) {
  const struct fdtd_engine *engine = stepper->engine;
  return (struct fdtd_tapping){engine->layout,
                               stepper->taps.entries,
                               stepper->taps.count,
                               engine->copies[!state],
                               engine->copies[state],
                               fdtd_reals_after(engine->grid, stepper->tapped.device,
                                                step * stepper->taps.count * engine->layout.parts)};
}

static struct fdtd_errands errands_at(const struct fdtd_stepper *stepper, int step, int state) {
  const struct fdtd_engine *engine = stepper->engine;
  const struct fdtd_lists *lists = &stepper->lists;
  if (!engine->runs_errands)
    return (struct fdtd_errands){.tapping = tapping_at(stepper, step, state)};
  return (struct fdtd_errands){fdtd_work_on(engine, lists, lists->dispersive, state),
                               fdtd_work_on(engine, lists, lists->cut, state),
                               {[FDTD_E] = injection_at(stepper, FDTD_BEFORE_PASS, step, state),
                                [FDTD_H] = injection_at(stepper, FDTD_BEFORE_POLES, step, state)},
                               stepper->signal_count,
                               tapping_at(stepper, step, state),
                               fdtd_trade_faces,
                               &stepper->ghosts.exchange};
}

fw_status fdtd_tile_passes(const struct fdtd_stepper *stepper, const struct fdtd_tiling **tiling) {
  const struct fdtd_engine *engine = stepper->engine;
  const struct fdtd_errands errands = errands_at(stepper, 0, 0);
  return engine->kernels->tile(engine->device, &engine->layout, &errands, tiling);
}

static fw_status pass_planes(const struct fdtd_stepper *stepper, int step, int from, int to, int first,
                             int end) {
  const struct fdtd_engine *engine = stepper->engine;
  if (first >= end)
    return FW_OK;
  const struct fdtd_errands errands = errands_at(stepper, step, from);
  return FDTD_LAUNCH(engine, pass, &engine->layout, &errands, engine->copies[from], engine->copies[to], first,
                     end);
}

// On a GPU the planes that the neighbours need come first, and travel while the rest is computed.
static fw_status pass_and_exchange(const struct fdtd_stepper *stepper, int step, int from, int to) {
  const struct fdtd_engine *engine = stepper->engine;
  const int first = engine->layout.own_first[2], end = engine->layout.own_end[2];
  const int *sent = stepper->ghosts.exchange.sent_planes;
  const int inner_first = engine->device->is_gpu ? first + sent[0] : end;
  const int inner_end = (int)fw_max(end - sent[1], inner_first);
  FW_TRY(pass_planes(stepper, step, from, to, first, inner_first));
  FW_TRY(pass_planes(stepper, step, from, to, inner_end, end));
  FW_TRY(fdtd_start_exchange(&stepper->ghosts.exchange, engine->copies[to]));
  FW_TRY(pass_planes(stepper, step, from, to, inner_first, inner_end));
  return fdtd_finish_ghosts(&stepper->ghosts, engine->copies[to]);
}

static fw_status pass_between_increments(const struct fdtd_stepper *stepper, int step, int from, int to) {
  const struct fdtd_kernels *kernels = stepper->engine->kernels;
  const struct fdtd_lists *lists = &stepper->lists;
  FW_TRY(run(stepper, kernels->add_first_increment, lists->special, from));
  FW_TRY(run(stepper, kernels->hide_first_increment, lists->special_rim, from));
  FW_TRY(inject(stepper, FDTD_BEFORE_PASS, step, from));

  FW_TRY(pass_and_exchange(stepper, step, from, to));

  // These two step back from the plain result, and so come before anything is added to it.
  const struct fdtd_tapping midway = tapping_at(stepper, step, to);
  if (to != from)
    FW_TRY(FDTD_LAUNCH(stepper->engine, tap_midway, &midway));
  FW_TRY(run(stepper, kernels->add_second_poles, lists->dispersive, to));
  return inject(stepper, FDTD_AFTER_PASS, step, to);
}

fw_status fdtd_take_pass(const struct fdtd_stepper *stepper, int slot, int from) {
  const struct fdtd_engine *engine = stepper->engine;
  const struct fdtd_kernels *kernels = engine->kernels;
  const struct fdtd_lists *lists = &stepper->lists;
  const int step = 2 * slot, to = fdtd_copy_after_pass(engine, from);
  FW_TRY(inject(stepper, FDTD_BEFORE_POLES, step, from));
  FW_TRY(run(stepper, kernels->foresee_h, lists->cut_rim, from));
  FW_TRY(run(stepper, kernels->foresee_curl, lists->cut, from));
  FW_TRY((engine->runs_errands ? pass_and_exchange : pass_between_increments)(stepper, step, from, to));
  FW_TRY(run(stepper, kernels->recall_curl, lists->cut, to));
  FW_TRY(run(stepper, kernels->add_tensor_terms, lists->cut, to));
  FW_TRY(run(stepper, kernels->absorb, lists->absorbing, to));
  if (stepper->has_stiff_poles)
    FW_TRY(fdtd_fill_ghosts(&stepper->ghosts, engine->copies[to]));
  const struct fdtd_tapping tapping = tapping_at(stepper, step + 1, to);
  return FDTD_LAUNCH(engine, tap, &tapping);
}
