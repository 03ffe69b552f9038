#include "driver/record.h"

#include "core/ranks.h"
#include "driver/folder.h"
#include "io/files.h"
#include "io/text.h"
#include "io/yaml_text.h"
#include "version.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *checksum_text(struct fw_arena *arena, const struct fw_input *input) {
  return fw_format(arena, "%016" PRIx64, input->checksum);
}

static void describe_inputs(const struct fw_inputs *inputs, struct fw_contents *contents) {
  const char **paths = FW_NEW(contents->arena, const char *, inputs->count);
  char *checksums = FW_NEW(contents->arena, char, 17 * inputs->count + 1), *end = checksums;
  for (int64_t i = 0; i < inputs->count; i++) {
    paths[i] = inputs->files[i].path;
    end = stpcpy(stpcpy(end, i ? " " : ""), checksum_text(contents->arena, &inputs->files[i]));
  }
  if (inputs->count)
    fw_add_attribute(contents,
                     (struct fw_attribute){"/run", "input_files", FW_STRING, (int)inputs->count, paths});
  fw_add_text(contents, "/run", "input_checksums", checksums);
}

fw_status fw_record_describe(const struct fw_job *job, struct fw_contents *contents) {
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "", date[32] = "";
  int length = 0;
  FW_MPI_TRY(MPI_Get_library_version(mpi, &length));
  strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
  const char *slurm_job = getenv("SLURM_JOB_ID");

  fw_add_integer(contents, "/", "format_version", FW_FORMAT_VERSION);
  fw_add_text(contents, "/", "solver", job->solver->name);
  fw_add_text(contents, "/", "case", job->record);
  fw_add_text(contents, "/run", "version", FW_VERSION);
  fw_add_text(contents, "/run", "revision", FW_REVISION);
  fw_add_integer(contents, "/run", "ranks", job->ranks);
  fw_add_integer(contents, "/run", "threads", fw_threads());
  fw_add_text(contents, "/run", "device", job->device.name);
  fw_add_text(contents, "/run", "libraries",
              fw_format(contents->arena, "%.*s, %s, %s, %s", (int)strcspn(mpi, ",\n"), mpi,
                        fw_h5_library_version(), fw_fits_library_version(), FW_COMPILERS));
  fw_add_text(contents, "/run", "job_id", slurm_job ? slurm_job : "");
  fw_add_text(contents, "/run", "placement", job->placement);
  fw_add_text(contents, "/run", "date", date);
  describe_inputs(&job->inputs, contents);
  return FW_OK;
}

fw_status fw_record_write_case(const struct fw_job *job) {
  return FW_ON_RANK_0(
      fw_replace_file(fw_folder_file(job->folder, FW_CASE), job->record, strlen(job->record)));
}

static fw_status read_record(struct fw_arena *arena, const char *path, char **text, char **checksums) {
  struct fw_h5 file;
  int64_t version = 0;
  FW_TRY(fw_h5_open(&file, path));
  FW_TRY(fw_h5_read_value(&file, "/", "format_version", FW_INT64, &version));
  if (version > FW_FORMAT_VERSION)
    return fw_refuse("%s has format %ld, from a later fieldwork; this one reads up to %d", path, version,
                     FW_FORMAT_VERSION);
  FW_TRY(fw_h5_read_text(&file, "/", "case", arena, text));
  FW_TRY(fw_h5_read_text(&file, "/run", "input_checksums", arena, checksums));
  return fw_h5_close(&file);
}

static fw_status refuse_change(const struct fw_job *job, const char *place, const char *what) {
  return fw_refuse(
      "%s: %s differs from the run in %s, so that run cannot be resumed; undo the change, or start "
      "again with --overwrite",
      place, what, job->folder->path);
}

static fw_status compare(const struct fw_job *job, const char *name, bool *is_same) {
  const char *path = fw_folder_file(job->folder, name);
  char *text = NULL, *checksums = NULL;
  struct fw_node *before = NULL;
  const fw_status status = strcmp(name, FW_CASE) == 0 ? fw_read_text(job->arena, path, INT32_MAX, &text)
                                                      : read_record(job->arena, path, &text, &checksums);
  if (status == FW_FAILED)
    return fw_fail("%s; it is damaged, and --overwrite starts again", fw_message());
  FW_TRY(status);
  FW_TRY(fw_yaml_read_file(job->arena, text, path, &before));
  const char *change = fw_first_change(job->arena, job->parameters, before, true);
  if (change)
    return refuse_change(job, fw_place(job->parameters, change), *change ? change : "the case");
  struct fw_span rest = fw_span_of(checksums ? checksums : "");
  for (int64_t i = 0; checksums && i < job->inputs.count; i++)
    if (!fw_span_is(fw_next_word(&rest), checksum_text(job->arena, &job->inputs.files[i])))
      return refuse_change(job, job->inputs.files[i].path, "this file");
  if (fw_next_word(&rest).length)
    return refuse_change(job, job->parameters->place, "the number of input files");
  *is_same = !fw_first_change(job->arena, job->parameters, before, false);
  return FW_OK;
}

fw_status fw_record_compare(const struct fw_job *job, const char *name, bool *is_same) {
  FW_TRY(FW_ON_RANK_0(compare(job, name, is_same)));
  return fw_broadcast(is_same, sizeof *is_same);
}
