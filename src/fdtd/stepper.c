// A pass is two plain steps. Sources, poles and off-diagonal terms only add to a step's result, so they are
// kept out of it. What the first step adds to E is worked out beforehand and added to the old E, together
// with the change to H that hides it from H's update. What the second adds follows the pass. All this is done
// in the ghosts too, so one exchange serves, unless poles are stiff.
#include "fdtd/stepper.h"

// Each piece of a pass recomputes three planes. In a thin slab on a CPU that costs more than the exchange.
enum { FEWEST_PLANES_TO_SPLIT = 96 };

typedef fw_status listed_stage(struct fw_stream *stream, const struct fdtd_listed *work);

static fw_status run(const struct fdtd_stepper *stepper, listed_stage *stage, struct fdtd_list list,
                     int state) {
  if (list.count == 0)
    return FW_OK;
  const struct fdtd_listed work = fdtd_work_on(stepper->engine, &stepper->lists, list, state);
  return stage(stepper->engine->stream, &work);
}

static fw_status inject(const struct fdtd_stepper *stepper, enum fdtd_moment moment, int slot, int state) {
  if (stepper->is_silent)
    return FW_OK;
  const struct fdtd_engine *engine = stepper->engine;
  struct fdtd_injection work = stepper->injections[moment];
  work.signals =
      fdtd_reals_after(engine->grid, stepper->signals.device, 2 * (int64_t)slot * stepper->signal_count);
  work.state = engine->copies[state];
  return engine->kernels->inject(engine->stream, &work);
}

static fw_status tap(const struct fdtd_stepper *stepper, int slot, int step, int from) {
  const struct fdtd_engine *engine = stepper->engine;
  const struct fdtd_tapping work = {
      engine->layout,
      stepper->taps.entries,
      stepper->taps.count,
      engine->copies[from],
      engine->copies[!from],
      fdtd_reals_after(engine->grid, stepper->tapped.device,
                       (2 * slot + step) * stepper->taps.count * engine->layout.parts)};
  return (step ? engine->kernels->tap_second : engine->kernels->tap_first)(engine->stream, &work);
}

static fw_status pass(const struct fdtd_engine *engine, int from, int first, int end) {
  return first < end ? engine->kernels->pass(engine->stream, &engine->layout, engine->tiling,
                                             engine->copies[from], engine->copies[!from], first, end)
                     : FW_OK;
}

// The planes that the neighbours need come first, and travel while the rest is computed.
static fw_status pass_and_exchange(const struct fdtd_stepper *stepper, int from) {
  const struct fdtd_engine *engine = stepper->engine;
  const int first = engine->layout.own_first[2], end = engine->layout.own_end[2];
  const int *sent = stepper->ghosts.exchange.sent_planes;
  const bool is_split = engine->device->is_gpu || end - first >= FEWEST_PLANES_TO_SPLIT;
  const int inner_first = is_split ? first + sent[0] : end;
  const int inner_end = (int)fw_max(end - sent[1], inner_first);
  FW_TRY(pass(engine, from, first, inner_first));
  FW_TRY(pass(engine, from, inner_end, end));
  FW_TRY(fdtd_start_exchange(&stepper->ghosts.exchange, engine->copies[!from]));
  FW_TRY(pass(engine, from, inner_first, inner_end));
  return fdtd_finish_ghosts(&stepper->ghosts, engine->copies[!from]);
}

fw_status fdtd_take_pass(const struct fdtd_stepper *stepper, int slot, int from) {
  const struct fdtd_kernels *kernels = stepper->engine->kernels;
  const struct fdtd_lists *lists = &stepper->lists;
  const int to = !from;
  FW_TRY(inject(stepper, FDTD_BEFORE_POLES, slot, from));
  FW_TRY(run(stepper, kernels->foresee_h, lists->cut_rim, from));
  FW_TRY(run(stepper, kernels->foresee_curl, lists->cut, from));
  FW_TRY(run(stepper, kernels->add_first_increment, lists->special, from));
  FW_TRY(run(stepper, kernels->hide_first_increment, lists->special_rim, from));
  FW_TRY(inject(stepper, FDTD_BEFORE_PASS, slot, from));

  FW_TRY(pass_and_exchange(stepper, from));

  // These two step back from the plain result, and so come before anything is added to it.
  FW_TRY(tap(stepper, slot, 0, from));
  FW_TRY(run(stepper, kernels->add_second_poles, lists->dispersive, to));
  FW_TRY(inject(stepper, FDTD_AFTER_PASS, slot, to));
  FW_TRY(run(stepper, kernels->recall_curl, lists->cut, to));
  FW_TRY(run(stepper, kernels->add_second_tensor, lists->cut, to));
  FW_TRY(run(stepper, kernels->absorb, lists->absorbing, to));
  if (stepper->has_stiff_poles) {
    FW_TRY(fdtd_start_exchange(&stepper->ghosts.exchange, stepper->engine->copies[to]));
    FW_TRY(fdtd_finish_ghosts(&stepper->ghosts, stepper->engine->copies[to]));
  }
  return tap(stepper, slot, 1, from);
}
