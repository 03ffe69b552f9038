#include "driver/run.h"

#include "core/log.h"
#include "core/ranks.h"
#include "driver/band_files.h"
#include "driver/folder.h"
#include "driver/job.h"
#include "driver/progress.h"
#include "driver/record.h"
#include "driver/start.h"
#include "io/arrays.h"
#include "io/files.h"

#include <signal.h>

struct run {
  struct fw_job *job;
  struct fw_totals earlier; // invocations
  double work;              // of this one
  bool has_checkpoint;
  struct fw_watch watch;
  struct fw_progress progress;
};

static fw_status count_totals(const struct run *run, struct fw_totals *totals) {
  for (int phase = 0; phase < FW_PHASES; phase++)
    totals->seconds[phase] = run->earlier.seconds[phase] + fw_phase_seconds(phase);
  totals->seconds[FW_PHASES] = run->earlier.seconds[FW_PHASES] + fw_now();
  totals->work = run->earlier.work + run->work;
  // One rank's times add up; the greatest of each would count the others' wait for it again.
  return fw_take_from_busiest(totals->seconds[FW_COMPUTE], totals->seconds, FW_PHASES + 1);
}

static fw_status checkpoint(struct run *run) {
  const double start = fw_now();
  const enum fw_phase phase = fw_enter_phase(FW_OUTPUT);
  struct fw_totals totals;
  FW_TRY(count_totals(run, &totals));
  FW_TRY(fw_checkpoint_save(run->job, &totals));
  run->has_checkpoint = true;
  fw_enter_phase(phase);
  fw_watch_checkpoint(&run->watch, fw_now() - start);
  return FW_OK;
}

static fw_status fail_with_checkpoint(struct run *run) {
  const char *cause = fw_format(run->job->arena, "%s", fw_message());
  if (checkpoint(run) != FW_OK)
    return fw_fail("%s; %s", cause, fw_message());
  return fw_fail("%s", cause);
}

// Leaves FW_GO_ON where the work is finished.
static fw_status advance_until_stopped(struct run *run, enum fw_verdict *verdict) {
  for (;;) {
    const double start = fw_now();
    struct fw_advance done;
    const fw_status status = fw_job_advance(run->job, run->watch.limits.steps - run->watch.steps, &done);
    run->work += done.work;
    if (status != FW_OK)
      return done.keep_state ? fail_with_checkpoint(run) : status;
    *verdict = FW_GO_ON;
    if (done.finished)
      return FW_OK;
    fw_progress_show(&run->progress, done.fraction);
    FW_TRY(fw_watch_step(&run->watch, done.steps, fw_now() - start, verdict));
    if (*verdict != FW_GO_ON)
      FW_TRY(checkpoint(run));
    if (*verdict > FW_CHECKPOINT_DUE)
      return FW_OK;
  }
}

static fw_status write_timing(const struct run *run, const char *path, struct fw_totals *totals) {
  static const char *const names[FW_PHASES + 1] = {"setup", "compute", "exchange", "output", "total"};
  struct fw_contents timing = {.arena = run->job->arena};
  FW_TRY(count_totals(run, totals));
  for (int i = 0; i <= FW_PHASES; i++)
    fw_add_number(&timing, "/timing", names[i], totals->seconds[i]);
  fw_add_number(&timing, "/timing", "work", totals->work);
  fw_add_text(&timing, "/timing", "unit", run->job->solver->work_unit);
  return fw_h5_extend(path, &timing);
}

static fw_status remove_scaffolding(struct fw_job *job) {
  FW_TRY(fw_band_files_unprotect(job));
  return job->solver->can_extend ? FW_OK : fw_folder_remove(job->folder, FW_CHECKPOINT);
}

static fw_status finish(struct run *run) {
  struct fw_job *job = run->job;
  const char *path = fw_folder_file(job->folder, FW_RESULTS), *part = fw_part_path(job->arena, path);
  struct fw_contents results = {.arena = job->arena};
  struct fw_totals totals;
  fw_enter_phase(FW_OUTPUT);
  FW_TRY(job->solver->can_extend ? checkpoint(run) : fw_bands_settle(job));
  FW_TRY(fw_band_files_close(&job->bands));
  if (run->has_checkpoint)
    FW_TRY(fw_band_files_protect(job));
  FW_TRY(fw_record_describe(job, &results));
  fw_series_describe(job->series, &results);
  if (job->solver->describe_results)
    FW_TRY(job->solver->describe_results(job->self, &results));
  FW_TRY(fw_h5_extend(part, &results));
  FW_TRY(fw_write_split_arrays(part, &results));
  FW_TRY(write_timing(run, part, &totals));
  FW_TRY(fw_band_files_publish(job));
  FW_TRY(FW_ON_RANK_0(fw_rename_durably(part, path)));
  FW_TRY(remove_scaffolding(job));

  const double working = totals.seconds[FW_COMPUTE] + totals.seconds[FW_EXCHANGE];
  fw_say("computed %.4g %s in %s, %.3g a second; output took %s, the whole run %s", totals.work,
         job->solver->work_unit, fw_seconds_label(working).text, working > 0 ? totals.work / working : 0,
         fw_seconds_label(totals.seconds[FW_OUTPUT]).text, fw_seconds_label(totals.seconds[FW_PHASES]).text);
  fw_say("results: %s", path);
  return FW_OK;
}

fw_status fw_run(struct fw_job *job, const struct fw_run_options *options) {
  signal(SIGXFSZ, SIG_IGN); // a file past `ulimit -f` is then an error with a message
  enum fw_start start = FW_AFRESH;
  FW_TRY(fw_choose_start(job, options, &start));
  if (start == FW_ALREADY_COMPLETE) {
    fw_say("the run in %s is already complete", options->folder);
    return remove_scaffolding(job); // which a kill at the very end leaves
  }
  struct run run = {.job = job, .has_checkpoint = start != FW_AFRESH};
  FW_TRY(fw_job_create(job));
  fw_watch_start(&run.watch, options->limits, job->plan.state_bytes);
  FW_TRY(fw_make_start(job, start, &run.earlier));
  if (start != FW_AFRESH)
    fw_say("resuming from %s", fw_folder_file(job->folder, FW_CHECKPOINT));

  fw_enter_phase(FW_EXCHANGE); // between steps, ranks only wait for each other
  enum fw_verdict verdict = FW_GO_ON;
  const fw_status status = advance_until_stopped(&run, &verdict);
  fw_progress_end(&run.progress);
  FW_TRY(status);
  if (verdict == FW_GO_ON)
    return finish(&run);
  FW_TRY(fw_band_files_close(&job->bands));
  fw_say("stopped by %s, with a checkpoint in %s; the same command with --resume continues",
         fw_verdict_text(verdict), options->folder);
  return FW_STOPPED;
}
