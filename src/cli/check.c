#include "cli/commands.h"

#include "core/log.h"

static fw_status check(struct fw_arena *arena, const struct fw_arguments *arguments) {
  struct fw_job job;
  FW_TRY(fw_job_plan(&job, arena, fw_solvers, FW_CHECK, &arguments->request));
  const struct fw_plan *plan = &job.plan;
  fw_say("split: %s", plan->split ? plan->split : "none");
  if (job.device.is_gpu)
    fw_say("memory a rank: %s on the GPU, %s on the host", fw_bytes_label(plan->device_bytes).text,
           fw_bytes_label(plan->host_bytes).text);
  else
    fw_say("memory a rank: %s", fw_bytes_label(plan->device_bytes + plan->host_bytes).text);
  fw_say("steps: %s", plan->steps ? fw_format(arena, "%ld", plan->steps) : "decided while running");
  fw_say("output: %s", fw_bytes_label(plan->output_bytes).text);
  if (plan->state_bytes > 0)
    fw_say("checkpoint: %s", fw_bytes_label(plan->state_bytes).text);
  // The job may be meant for larger nodes than this one.
  if (fw_job_check_memory(&job) != FW_OK)
    fw_warn("on this machine: %s", fw_message());
  fw_say("the case is valid");
  return FW_OK;
}

const struct fw_command fw_check_command = {
    "check",
    "check CASE [key.path=value ...] [--ranks N] [--device auto|cpu|gpu]",
    "Validates a case, and prints its split, memory, steps and output size.",
    .options = "nd",
    .takes_case = true,
    .needs_mpi = true,
    .perform = check,
};
