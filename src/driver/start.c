#include "driver/start.h"

#include "core/counts.h"
#include "core/log.h"
#include "core/ranks.h"
#include "driver/band_files.h"
#include "driver/folder.h"
#include "driver/job.h"
#include "driver/record.h"
#include "io/files.h"

#include <string.h>

// A requeued job may start while its last copy is still dying, or while NFS still holds that one's lock.
static const double resume_patience_seconds = 120;

// Open MPI 4 puts the path of a file, with a suffix, into 256 bytes, and does not check.
enum { MOST_SHARED_PATH_BYTES = 180 };

static const char *const standing_names[] = {FW_RESULTS, FW_CHECKPOINT, FW_CASE};

static fw_status choose_resumption(struct fw_job *job, enum fw_start *start) {
  const struct fw_folder *folder = job->folder;
  const char *record = folder->holds.results      ? FW_RESULTS
                       : folder->holds.checkpoint ? FW_CHECKPOINT
                                                  : FW_CASE;
  bool is_same = true;
  if (folder->holds.results || folder->holds.checkpoint || folder->holds.record)
    FW_TRY(fw_record_compare(job, record, &is_same));
  if (!folder->holds.results)
    *start = folder->holds.checkpoint ? FW_FROM_CHECKPOINT : FW_AFRESH;
  else
    *start = is_same ? FW_ALREADY_COMPLETE : FW_EXTENDING;
  if (*start == FW_EXTENDING && !folder->holds.checkpoint)
    return fw_refuse("the run in %s is complete and has no checkpoint, so it cannot be extended",
                     folder->path);
  return FW_OK;
}

static fw_status refuse_lack_of_room(struct fw_job *job) {
  double free_bytes = 0, most_file_bytes = 0;
  FW_TRY(fw_folder_room(job->folder, &free_bytes, &most_file_bytes));
  const struct fw_plan *plan = &job->plan;
  const double needed =
      plan->output_bytes + 2 * plan->state_bytes; // the old checkpoint outlives the new one's writing
  if (needed <= free_bytes && fw_band_files_largest_bytes(job) <= most_file_bytes)
    return FW_OK;
  const bool is_disk = needed > free_bytes;
  return fw_refuse("%s: the output takes %s, but %s %s; make %s smaller, or %s", plan->size_place,
                   fw_bytes_label(needed).text,
                   is_disk ? fw_format(job->arena, "the disk of %s has room for", job->folder->path)
                           : "a file may take only",
                   fw_bytes_label(is_disk ? free_bytes : most_file_bytes).text,
                   *plan->size_key ? plan->size_key : "it",
                   is_disk ? "choose another disk with -o" : "raise `ulimit -f`");
}

// The folder's own case.yaml may be run again, but not replaced by something else: it may have been edited.
static fw_status refuse_own_case(struct fw_job *job) {
  char *text = NULL;
  if (!fw_is_same_file(job->case_path, fw_folder_file(job->folder, FW_CASE)))
    return FW_OK;
  FW_TRY(fw_read_text(job->arena, job->case_path, INT32_MAX, &text));
  return strcmp(text, job->record) == 0 ? FW_OK
                                        : fw_refuse("%s would be replaced by the record of this run; copy it "
                                                    "out of the folder, or choose another with -o",
                                                    job->case_path);
}

fw_status fw_choose_start(struct fw_job *job, const struct fw_run_options *options, enum fw_start *start) {
  if (job->ranks > 1 && strlen(options->folder) > MOST_SHARED_PATH_BYTES)
    return fw_refuse("Open MPI cannot write into a folder whose path is over %d bytes long; give -o a "
                     "relative path, or a link",
                     MOST_SHARED_PATH_BYTES);
  job->folder = FW_NEW(job->arena, struct fw_folder, 1);
  FW_TRY(fw_folder_inspect(job->folder, job->arena, options->folder,
                           options->resume ? resume_patience_seconds : 0));
  if (job->folder->holds.run && !options->resume && !options->overwrite)
    return fw_refuse(
        "%s already holds a run; give --resume to continue it, --overwrite to replace it, or another "
        "folder with -o",
        options->folder);
  *start = FW_AFRESH;
  if (options->resume)
    FW_TRY(choose_resumption(job, start));
  if (*start == FW_ALREADY_COMPLETE)
    return FW_OK;
  if (*start == FW_AFRESH) {
    FW_TRY(fw_folder_refuse_own_inputs(job->folder, &job->inputs));
    FW_TRY(FW_ON_RANK_0(refuse_own_case(job)));
  }
  if (*start == FW_EXTENDING)
    FW_TRY(fw_folder_refuse_stranger(job->folder, FW_PREVIOUS_RESULTS));
  for (int i = 0; i < FW_COUNT_OF(standing_names); i++)
    FW_TRY(fw_folder_refuse_stranger(job->folder, standing_names[i]));
  for (const char *const *name = job->plan.files; name && *name; name++)
    FW_TRY(fw_folder_refuse_stranger(job->folder, *name));
  FW_TRY(fw_band_files_refuse_strangers(job));
  return refuse_lack_of_room(job);
}

static fw_status start_afresh(struct fw_job *job) {
  const char *path = NULL;
  FW_TRY(fw_folder_cut_back(job->folder, 0));
  for (int i = 0; i < FW_COUNT_OF(standing_names); i++)
    FW_TRY(fw_folder_claim(job->folder, standing_names[i], &path));
  FW_TRY(fw_record_write_case(job));
  FW_TRY(fw_band_files_create(job));
  FW_TRY(fw_band_files_open(job));
  return fw_job_begin(job, false);
}

static fw_status fail_without_maps(void) {
  return fw_fail("%s; the checkpoint counts on that file, and --overwrite starts again", fw_message());
}

static fw_status continue_run(struct fw_job *job, bool is_extending, struct fw_totals *earlier) {
  int64_t files = 0;
  FW_TRY(fw_checkpoint_restore(job, earlier, &files));
  FW_TRY(fw_job_begin(job, true)); // which may still refuse, an end that lies in the past for one
  if (is_extending) {
    const char *previous = NULL;
    FW_TRY(fw_folder_claim(job->folder, FW_PREVIOUS_RESULTS, &previous));
    FW_TRY(FW_ON_RANK_0(fw_rename_durably(fw_folder_file(job->folder, FW_RESULTS), previous)));
  }
  if (fw_band_files_recover(job) != FW_OK)
    return fail_without_maps();
  FW_TRY(fw_folder_cut_back(job->folder, files));
  FW_TRY(fw_record_write_case(job));
  if (!job->bands.sheets)
    return fw_band_files_create(job);
  return fw_band_files_open(job) == FW_OK && fw_band_files_verify(&job->bands) == FW_OK ? FW_OK
                                                                                        : fail_without_maps();
}

fw_status fw_make_start(struct fw_job *job, enum fw_start start, struct fw_totals *earlier) {
  *earlier = (struct fw_totals){0};
  FW_TRY(fw_folder_take(job->folder));
  return start == FW_AFRESH ? start_afresh(job) : continue_run(job, start == FW_EXTENDING, earlier);
}
