#include "cli/commands.h"

#include "core/log.h"
#include "core/ranks.h"
#include "driver/bench.h"

static void print_figures(double seconds, double work, const char *unit) {
  printf("\"seconds\": %.6e, \"work\": %.17g, \"unit\": \"%s\", \"rate\": %.6e", seconds, work, unit,
         seconds > 0 ? work / seconds : 0);
}

static void print_json(const struct fw_job *job, const struct fw_bench *bench) {
  const struct fw_timing *whole = &bench->whole;
  printf("{\"solver\": \"%s\", \"device\": \"%s\", \"ranks\": %d, \"threads\": %d, ", job->solver->name,
         job->device.name, job->ranks, fw_threads());
  print_figures(whole->seconds, whole->work, whole->unit);
  printf(", \"parts\": {\"compute\": {");
  print_figures(whole->seconds - whole->exchange_seconds, whole->work, whole->unit);
  printf("}, \"exchange\": {");
  print_figures(whole->exchange_seconds, whole->work, whole->unit);
  for (const struct fw_timing *part = bench->parts; part < bench->parts + bench->part_count; part++) {
    printf("}, \"%s\": {", part->name);
    print_figures(part->seconds, part->work, part->unit);
  }
  printf("}}}\n");
}

static fw_status bench(struct fw_arena *arena, const struct fw_arguments *arguments) {
  struct fw_job job;
  struct fw_bench timed;
  FW_TRY(fw_job_plan(&job, arena, fw_solvers, FW_BENCH, &arguments->request));
  FW_TRY(fw_bench(&job, arguments->bench_steps, &timed));
  if (arguments->json && fw_rank() == 0)
    print_json(&job, &timed);
  const struct fw_timing *whole = &timed.whole;
  fw_say("%s for %.4g %s in %ld steps, %s of it in exchange: %.4g a second (median of %ld samples)",
         fw_seconds_label(whole->seconds).text, whole->work, whole->unit, whole->steps,
         fw_seconds_label(whole->exchange_seconds).text, whole->work / whole->seconds, whole->samples);
  for (const struct fw_timing *part = timed.parts; part < timed.parts + timed.part_count; part++)
    fw_say("%s: %s for %.4g %s, %.4g a second", part->name, fw_seconds_label(part->seconds).text, part->work,
           part->unit, part->work / part->seconds);
  return FW_OK;
}

const struct fw_command fw_bench_command = {
    "bench",
    "bench CASE [key.path=value ...] [--device auto|cpu|gpu] [--steps N] [--json]",
    "Times the computation alone, and writes nothing.",
    .options = "dsj",
    .takes_case = true,
    .needs_mpi = true,
    .perform = bench,
};
