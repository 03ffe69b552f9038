#include "driver/job.h"

#include "core/log.h"
#include "core/placement.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "io/yaml_text.h"

#include <math.h>
#include <string.h>

const struct fw_solver *fw_find_solver(const struct fw_solver *const *solvers, const char *name) {
  while (*solvers && strcasecmp((*solvers)->name, name) != 0)
    solvers++;
  return *solvers;
}

const char *fw_solver_names(struct fw_arena *arena, const struct fw_solver *const *solvers) {
  const char *names = "";
  for (; *solvers; solvers++)
    names = fw_format(arena, "%s%s%s", names, *names ? ", " : "", (*solvers)->name);
  return names;
}

static bool has_suffix(const char *path, const char *suffix) {
  return suffix && strlen(path) >= strlen(suffix) &&
         strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

static fw_status wrap_foreign_case(struct fw_job *job, const struct fw_solver *solver, const char *path) {
  const struct fw_node origin = {.place = path, .folder = ".", .is_default = true};
  FW_TRY(fw_yaml_read_value(job->arena, solver->foreign_case.rest, &origin, &job->parameters));
  const char *const entries[][2] = {{"solver", solver->name}, {solver->foreign_case.key, path}};
  for (int i = 0; i < 2; i++) {
    struct fw_node *entry = fw_node_create(job->arena, FW_SCALAR, &origin);
    entry->name = entries[i][0];
    entry->text = entries[i][1];
    fw_node_append(job->arena, job->parameters, entry);
  }
  return FW_OK;
}

static fw_status read_case(struct fw_job *job, const struct fw_solver *const *solvers,
                           const struct fw_request *request) {
  for (; *solvers; solvers++)
    if (has_suffix(request->case_path, (*solvers)->foreign_case.suffix))
      return wrap_foreign_case(job, *solvers, request->case_path);
  char *text = (char *)request->case_text;
  if (!text)
    FW_TRY(fw_broadcast_text(job->arena, request->case_path, NULL, FW_MOST_YAML_BYTES, &text));
  FW_TRY(fw_yaml_read_file(job->arena, text, request->case_path, &job->parameters));
  if (job->parameters->kind != FW_MAP)
    return fw_refuse(
        "%s:1: not a case: that is a YAML file of `key: value` lines, with `solver: NAME` among them",
        request->case_path);
  return FW_OK;
}

static fw_status check_case(struct fw_job *job, const struct fw_solver *const *solvers,
                            const struct fw_request *request) {
  for (int i = 0; i < request->override_count; i++)
    FW_TRY(fw_yaml_override(job->arena, job->parameters, request->overrides[i]));
  const char *name = fw_text(job->parameters, "solver"), *place = fw_place(job->parameters, "solver");
  job->solver = name ? fw_find_solver(solvers, name) : NULL;
  if (!job->solver)
    return fw_refuse("%s: %s; solver takes one of %s", place,
                     name ? fw_format(job->arena, "unknown solver '%.60s'", name) : "no solver is named",
                     fw_solver_names(job->arena, solvers));
  return fw_check_keys(job->arena, job->parameters, job->solver->keys);
}

static fw_status open_device(struct fw_job *job, enum fw_device_choice choice) {
  // A job for a GPU is checked on a login node that has none.
  const bool may_imagine = job->purpose == FW_CHECK && choice == FW_GPU_DEVICE;
  FW_TRY(fw_device_open(&job->device, job->arena, may_imagine ? FW_ANY_DEVICE : choice));
  if (may_imagine && !job->device.is_gpu)
    job->device = (struct fw_device){.is_gpu = true,
                                     .instructions = FW_CUDA,
                                     .sharers = 1,
                                     .multiprocessors = 132,
                                     .free_bytes = INFINITY,
                                     .name = "a GPU (none is here: its memory is not checked)"};
  // Plans depend on it, and must be the same on GPUs of several kinds.
  double fewest = -job->device.multiprocessors;
  FW_TRY(fw_max_over_ranks(&fewest, 1));
  job->device.multiprocessors = (int)-fewest;
  return FW_OK;
}

fw_status fw_job_plan(struct fw_job *job, struct fw_arena *arena, const struct fw_solver *const *solvers,
                      enum fw_purpose purpose, const struct fw_request *request) {
  *job = (struct fw_job){.arena = arena,
                         .purpose = purpose,
                         .case_path = request->case_path,
                         .inputs = {.arena = arena},
                         .rank = request->ranks ? 0 : fw_rank(),
                         .ranks = request->ranks ? (int)request->ranks : fw_ranks(),
                         .plan = {.size_key = ""}};
  FW_TRY(read_case(job, solvers, request));
  FW_TRY(check_case(job, solvers, request));
  FW_TRY(open_device(job, request->device));
  fw_say("%s on %s, %d rank%s of %d thread%s", job->solver->name, job->device.name, job->ranks,
         job->ranks == 1 ? "" : "s", fw_threads(), fw_threads() == 1 ? "" : "s");
  job->placement = "";
  if (purpose != FW_CHECK && !request->ranks)
    FW_TRY(fw_report_placement(&job->device, &job->placement));
  FW_TRY(job->solver->plan(job, &job->self));
  job->plan.ends_with_sheets |= !job->solver->advance;
  if (!job->plan.size_place)
    job->plan.size_place = fw_place(job->parameters, job->plan.size_key);
  FW_TRY(fw_yaml_write(arena, job->parameters, &job->record));
  return purpose == FW_CHECK ? FW_OK : fw_job_check_memory(job);
}

static fw_status refuse_memory(const struct fw_job *job, const char *kind, double needed, double free_bytes) {
  if (needed <= free_bytes)
    return FW_OK;
  return fw_refuse(
      "%s: this case needs %s of %s memory a rank, and %s is free; make %s smaller, or use more %s",
      job->plan.size_place, fw_bytes_label(needed).text, kind, fw_bytes_label(free_bytes).text,
      *job->plan.size_key ? job->plan.size_key : "it", *kind == 'G' ? "GPUs" : "nodes");
}

fw_status fw_job_check_memory(const struct fw_job *job) {
  const struct fw_device *device = &job->device;
  const double on_host = job->plan.host_bytes + (device->is_gpu ? 0 : job->plan.device_bytes);
  FW_TRY(fw_agree(refuse_memory(job, "host", on_host, fw_host_bytes_of_rank())));
  return fw_agree(
      device->is_gpu ? refuse_memory(job, "GPU", job->plan.device_bytes, device->free_bytes / device->sharers)
                     : FW_OK);
}

fw_status fw_job_create(struct fw_job *job) {
  FW_TRY(fw_bands_create(job));
  return job->solver->create ? job->solver->create(job->self) : FW_OK;
}

fw_status fw_job_begin(struct fw_job *job, bool is_restored) {
  return job->solver->begin ? job->solver->begin(job->self, is_restored) : FW_OK;
}

fw_status fw_job_advance(struct fw_job *job, int64_t most_steps, struct fw_advance *done) {
  *done = (struct fw_advance){0};
  if (!fw_bands_are_done(&job->bands))
    return fw_bands_advance(job, done);
  if (job->plan.ends_with_sheets) {
    *done = (struct fw_advance){.fraction = 1, .finished = true};
    return FW_OK;
  }
  const enum fw_phase phase = fw_enter_phase(FW_COMPUTE);
  const fw_status status = job->solver->advance(job->self, most_steps, done);
  fw_enter_phase(phase);
  return status;
}
