// The chain of configurations: by updates, or from one file after another.
#include "core/counts.h"
#include "core/timers.h"
#include "driver/folder.h"
#include "lattice/lattice.h"

enum { MOST_REJECTIONS = 100 }; // in a row

static fw_status plan(struct fw_job *job, void **context) {
  struct lattice *self = *context = FW_NEW(job->arena, struct lattice, 1);
  self->job = job;
  FW_TRY(lattice_read_case(job, &self->given));
  return lattice_plan(self);
}

static fw_status read_file(struct lattice *self, int64_t index) {
  const struct lattice_start_file *file = &self->given.files[index];
  return lattice_read_file(&self->field, file->path, &file->header);
}

static fw_status create_quarks(struct lattice *self) {
  const struct lattice_case *given = &self->given;
  FW_TRY(lattice_quarks_create(&self->quarks, &self->field, given->quarks));
  if (!given->is_pion_charged)
    return FW_OK;
  FW_TRY(lattice_flux_phases(&self->domain, given->antiquark_flux, &self->antiquark.phases));
  return lattice_spinors_create(&self->domain, given->quarks.most_batch, &self->antiquark.solution);
}

static fw_status create(void *context) {
  struct lattice *self = context;
  struct lattice_case *given = &self->given;
  struct lattice_field *field = &self->field;
  const struct fw_device *device = &self->job->device;
  FW_TRY(lattice_domain_create(&self->domain));
  FW_TRY(lattice_field_create(field, &self->domain, given->precision));
  FW_TRY(lattice_polyakov_create(&self->polyakov, field));
  // Here, since a damaged file can still be refused.
  const struct lattice_start start = {field->links, given->is_hot, {given->seed, 0, LATTICE_FOR_START}};
  FW_TRY(given->file_count ? read_file(self, 0) : lattice_change_links(field, field->kernels->start, &start));
  if (lattice_needs_spare_field(given)) {
    FW_TRY(lattice_field_create(&self->spare, &self->domain, given->precision));
    FW_TRY(fw_device_allocate(device, &self->momenta,
                              lattice_field_bytes(field->layout, LATTICE_ALGEBRA_REALS)));
  }
  if (given->loop_time)
    FW_TRY(fw_device_allocate(device, &self->loop_scratch,
                              lattice_wilson_scratch_bytes(field->layout, given->loop_time)));
  if (given->kappa_count)
    FW_TRY(create_quarks(self));
  if (given->is_hmc)
    return lattice_hmc_create(&self->hmc, given->hmc, field, &self->spare, self->momenta, &self->quarks);
  return given->has_updates ? lattice_sweeps_create(&given->sweeps, field) : FW_OK;
}

// A box has whole planes, since one is smaller than a piece.
static fw_status move_box(struct lattice_field *field, const struct fw_box *box, char *values, bool is_put) {
  const int z = (int)box->start[1], planes = (int)box->count[1];
  for (int t = (int)box->start[0]; t < box->start[0] + box->count[0]; t++) {
    FW_TRY(is_put ? lattice_put_planes(field, z, t, planes, values)
                  : lattice_get_planes(field, z, t, planes, values));
    values += planes * box->count[2] * field->layout->real_bytes;
  }
  return FW_OK;
}

static fw_status get_links(void *field, const struct fw_box *box, void *values) {
  return move_box(field, box, values, false);
}

static fw_status put_links(void *field, const struct fw_box *box, void *values) {
  return move_box(field, box, values, true);
}

static fw_status describe_state(void *context, struct fw_contents *state) {
  struct lattice *self = context;
  const struct lattice_layout *layout = self->field.layout;
  const int *size = layout->size, *origin = layout->origin, *ghosts = layout->ghosts;
  const int64_t plane_reals = (int64_t)size[LATTICE_X] * size[LATTICE_Y] * LATTICE_SITE_REALS;
  const struct fw_box owned = {
      {origin[LATTICE_T] + ghosts[LATTICE_T], origin[LATTICE_Z] + ghosts[LATTICE_Z]},
      {lattice_owned(layout, LATTICE_T), lattice_owned(layout, LATTICE_Z), plane_reals}};
  fw_add_array(state, (struct fw_array){"/lattice/done", "1", "updates made, or files measured", FW_INT64,
                                        .data = &self->done});
  if (self->given.has_updates)
    fw_add_array(state, (struct fw_array){"/lattice/links",
                                          "1",
                                          "as [t][z][y, x, mu, two rows, column, re and im]",
                                          self->field.precision == FW_DOUBLE ? FW_FLOAT64 : FW_FLOAT32,
                                          3,
                                          {size[LATTICE_T], size[LATTICE_Z], plane_reals},
                                          .holding = FW_SPLIT,
                                          .owned = owned,
                                          .get = get_links,
                                          .put = put_links,
                                          .context = &self->field});
  return FW_OK;
}

static fw_status update(struct lattice *self) {
  struct lattice_case *given = &self->given;
  const uint32_t number = (uint32_t)self->done + 1;
  if (!given->is_hmc)
    return lattice_sweep(&given->sweeps, number);
  double delta_h = 0;
  bool is_accepted = false;
  FW_TRY(lattice_trajectory(&self->hmc, number, self->done >= given->unchecked, &delta_h, &is_accepted));
  self->rejections = is_accepted ? 0 : self->rejections + 1;
  if (self->rejections == MOST_REJECTIONS && self->job->purpose == FW_RUN)
    return fw_fail(
        "the chain is stuck: %d trajectories in a row were rejected, the last with an energy error of "
        "%.3g; raise update.steps",
        MOST_REJECTIONS, delta_h);
  if (self->done >= given->thermalize) {
    lattice_record(self, self->records.delta_h, &delta_h);
    lattice_record(self, self->records.accepted, &(int32_t){is_accepted});
  }
  return FW_OK;
}

static fw_status begin(void *context, bool is_restored) {
  struct lattice *self = context;
  struct lattice_case *given = &self->given;
  if (self->done > given->thermalize + given->count)
    return fw_refuse("%s: update.count is %ld, but the run has already recorded %ld updates",
                     fw_place(self->job->parameters, "update.count"), given->count,
                     self->done - given->thermalize);
  if (self->job->purpose != FW_BENCH)
    return is_restored ? lattice_refresh_field(&self->field) : FW_OK;
  // What a solve costs depends on the field, and what a sweep costs does not.
  for (; given->kappa_count && self->done < given->thermalize; self->done++)
    FW_TRY(update(self));
  self->done = given->thermalize;
  return FW_OK;
}

static fw_status save(struct lattice *self, int64_t number) {
  FW_LOCAL_ARENA(arena);
  const enum fw_phase phase = fw_enter_phase(FW_OUTPUT);
  const char *name = lattice_snapshot_name(self, &arena, number), *path = NULL;
  FW_TRY(fw_folder_claim(self->job->folder, name, &path));
  FW_TRY(lattice_write_file(&self->field, path, self->given.format, number));
  fw_enter_phase(phase);
  return FW_OK;
}

static fw_status take_step(struct lattice *self, struct fw_advance *done) {
  const struct lattice_case *given = &self->given;
  const bool is_run = self->job->purpose == FW_RUN;
  if (given->has_updates) {
    FW_TRY(update(self));
    done->work = LATTICE_AXES * lattice_volume(&self->domain) *
                 (given->is_hmc ? 1 : lattice_sweep_count(&given->sweeps));
  } else if (self->done > 0 && is_run && read_file(self, self->done) != FW_OK) {
    done->keep_state = true; // so that --resume goes on from here, once the file is whole again
    return FW_FAILED;
  }
  const int64_t number = ++self->done - given->thermalize;
  done->steps = 1;
  if (number < 1)
    return fw_stream_wait(self->domain.stream); // so that the driver sees how long a step takes
  FW_TRY(lattice_measure_series(self));
  if (given->save_every && number % given->save_every == 0 && is_run)
    FW_TRY(save(self, number));
  return given->measure_every && number % given->measure_every == 0 ? lattice_measure(self, number) : FW_OK;
}

static fw_status advance(void *context, int64_t most_steps, struct fw_advance *done) {
  struct lattice *self = context;
  const int64_t steps = self->job->plan.steps;
  const bool is_run = self->job->purpose == FW_RUN;
  if (self->done < steps || !is_run)
    FW_TRY(take_step(self, done));
  done->fraction = (double)self->done / (double)steps;
  done->finished = is_run && self->done == steps;
  return FW_OK;
}

const struct fw_solver lattice_solver = {
    .name = "lattice",
    .summary = "SU(3) gauge fields with Wilson quarks: Markov chains, and measurements on them",
    .work_unit = "link updates",
    .keys = lattice_keys,
    .can_extend = true,
    .plan = plan,
    .create = create,
    .describe_state = describe_state,
    .begin = begin,
    .advance = advance,
    .describe_results = lattice_describe_results,
    .bench_parts = lattice_bench_parts,
};
