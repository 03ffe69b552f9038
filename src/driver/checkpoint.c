#include "driver/checkpoint.h"

#include "core/ranks.h"
#include "driver/folder.h"
#include "driver/record.h"
#include "io/arrays.h"

static fw_status describe(struct fw_job *job, struct fw_totals *totals, int64_t *files,
                          struct fw_contents *state) {
  fw_add_array(state, (struct fw_array){"/driver/work", job->solver->work_unit, "work done so far",
                                        FW_FLOAT64, .data = &totals->work});
  fw_add_column(state, "/driver/seconds", "s", "setup, compute, exchange, output and total so far",
                totals->seconds, FW_PHASES + 1);
  fw_add_array(state, (struct fw_array){"/driver/files", "1", "files in the run folder so far", FW_INT64,
                                        .data = files});
  fw_bands_describe_state(&job->bands, state);
  fw_series_describe(job->series, state);
  return job->solver->describe_state ? job->solver->describe_state(job->self, state) : FW_OK;
}

fw_status fw_checkpoint_save(struct fw_job *job, const struct fw_totals *totals) {
  FW_LOCAL_ARENA(arena);
  struct fw_contents state = {.arena = &arena};
  FW_TRY(fw_bands_settle(job));
  FW_TRY(fw_record_describe(job, &state));
  FW_TRY(describe(job, (struct fw_totals *)totals, &job->folder->written_count, &state));
  return fw_save_state(fw_folder_file(job->folder, FW_CHECKPOINT), &state);
}

static fw_status restore(struct fw_job *job, struct fw_totals *totals, int64_t *files) {
  FW_LOCAL_ARENA(arena);
  struct fw_contents state = {.arena = &arena};
  struct fw_h5 file;
  FW_TRY(fw_agree(fw_h5_open(&file, fw_folder_file(job->folder, FW_CHECKPOINT))));
  FW_TRY(fw_agree(fw_series_resize_to(job->series, &file)));
  FW_TRY(describe(job, totals, files, &state));
  FW_TRY(fw_restore_state(&file, &state));
  return fw_h5_close(&file);
}

fw_status fw_checkpoint_restore(struct fw_job *job, struct fw_totals *totals, int64_t *files) {
  if (restore(job, totals, files) != FW_OK)
    return fw_fail("%s; the checkpoint is damaged, and --overwrite starts again", fw_message());
  return FW_OK;
}
