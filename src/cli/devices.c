#include "cli/commands.h"

#include "core/log.h"
#include "core/placement.h"
#include "core/ranks.h"

#include <string.h>

enum { LINE_BYTES = 1024 };

// On the edge of the set, where one wrong bit grows into a different count.
static const char test_case[] = "{solver: mandelbrot, size: [4099, 64], x: [-0.8, -0.7], y: [0.05, 0.15], "
                                "iterations: 2000}";

// Computes all of the test image on this rank's device, with the code of a run.
static fw_status compute_test_image(struct fw_arena *arena, enum fw_device_choice choice, int32_t **image,
                                    size_t *bytes) {
  const struct fw_request request = {
      .case_path = "the test", .case_text = test_case, .device = choice, .ranks = 1};
  struct fw_job job;
  FW_TRY(fw_job_plan(&job, arena, fw_solvers, FW_BENCH, &request));
  const struct fw_sheet *sheet = job.bands.sheets;
  struct fw_band band = {.rows = sheet->rows};
  *bytes = (size_t)(sheet->rows * sheet->columns) * sizeof **image;
  *image = fw_allocate(arena, 1, *bytes);
  FW_TRY(fw_device_allocate(&job.device, &band.layers[0], *bytes));
  FW_TRY(fw_stream_create(&job.device, &band.stream));
  FW_TRY(sheet->compute(sheet->context, &band));
  FW_TRY(fw_stream_copy(band.stream, *image, band.layers[0], *bytes));
  return fw_stream_wait(band.stream);
}

static fw_status test_gpu(struct fw_arena *arena, const char *host) {
  int32_t *on_gpu = NULL, *on_cpu = NULL;
  size_t bytes = 0;
  fw_set_quiet(true);
  FW_TRY(compute_test_image(arena, FW_GPU_DEVICE, &on_gpu, &bytes));
  FW_TRY(compute_test_image(arena, FW_CPU_DEVICE, &on_cpu, &bytes));
  fw_set_quiet(false);
  FW_TRY(fw_agree(
      memcmp(on_gpu, on_cpu, bytes) == 0
          ? FW_OK
          : fw_fail("the GPU of rank %d on %s does not give the CPU's Mandelbrot image", fw_rank(), host)));
  fw_say("test passed: every rank's GPU gives the CPU's Mandelbrot image, pixel for pixel");
  return FW_OK;
}

static fw_status devices(struct fw_arena *arena, const struct fw_arguments *arguments) {
  if (arguments->word_count)
    return fw_refuse("`devices` takes no '%s'", arguments->words[0]);
  struct fw_device cpu, best;
  FW_TRY(fw_device_open(&cpu, arena, FW_CPU_DEVICE));
  FW_TRY(fw_device_open(&best, arena, FW_ANY_DEVICE));
  const char *host = fw_host_name(arena), *placement = NULL;
  char line[LINE_BYTES] = "";
  const char *gpu = best.is_gpu
                        ? fw_format(arena, "GPU %d: %s, %d multiprocessors, %s free", best.index, best.name,
                                    best.multiprocessors, fw_bytes_label(best.free_bytes).text)
                        : "no GPU";
  snprintf(line, sizeof line, "rank %d on %s: %d threads on cores %.200s, %s, %s free; %s", fw_rank(), host,
           fw_threads(), fw_own_cores(arena), cpu.name, fw_bytes_label(cpu.free_bytes).text, gpu);
  char *lines = FW_NEW(arena, char, (size_t)fw_ranks() * LINE_BYTES);
  FW_TRY(fw_gather(line, lines, LINE_BYTES));
  for (int rank = 0; rank < fw_ranks(); rank++)
    fw_say("%s", lines + (size_t)rank * LINE_BYTES);
  FW_TRY(fw_report_placement(&best, &placement));
  if (arguments->test && !best.is_gpu)
    fw_say("test skipped: there is no GPU to check");
  return arguments->test && best.is_gpu ? test_gpu(arena, host) : FW_OK;
}

const struct fw_command fw_devices_command = {
    "devices",
    "devices [--test]",
    "Lists ranks, hosts, cores and GPUs; --test checks each GPU against the CPU.",
    .options = "t",
    .needs_mpi = true,
    .perform = devices,
};
