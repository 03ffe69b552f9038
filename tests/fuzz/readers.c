// libFuzzer's entry. An input is a digit, which picks a reader, and then a file for it. scripts/fuzz runs it.
#include "cli/commands.h"
#include "core/inline.h"
#include "core/log.h"
#include "io/files.h"

#include <fcntl.h>
#include <stdlib.h>

#define LENS "{solver: lens, grid: {size: 8}, "

static const struct {
  const char *file, *case_text; // without a text, the file is the case
} readers[] = {
    {"input.yaml"},
    {"input.par"},
    {"fuzzed_galaxies.txt", LENS "model: fuzzed_galaxies.par}"},
    {"input", LENS "model: lens.par, points: input}"},
    {"input", LENS "model: lens.par, observed: {file: input, sigma: 0.5}}"},
    {"input", LENS "model: cluster.par, samples: input}"},
    {"input", "{solver: nbody, bodies: {file: input}, end_time: 1}"},
    {"input", "{solver: blackhole, spin: 0.5, inclination: 30, disk: {r_out: 20}, points: input}"},
    {"input", "{solver: lattice, start: input}"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int reader = size ? data[0] - '0' : -1;
  if (reader < 0 || reader >= FW_COUNT_OF(readers))
    return 0;
  FW_LOCAL_ARENA(arena);
  const char *path = readers[reader].file;
  int descriptor = -1;
  if (fw_open_file(&arena, path, O_WRONLY | O_CREAT | O_TRUNC, &descriptor) != FW_OK ||
      fw_write_at(descriptor, path, data + 1, size - 1, 0) != FW_OK)
    abort();
  const struct fw_request request = {
      .case_path = path, .case_text = readers[reader].case_text, .device = FW_CPU_DEVICE, .ranks = 1};
  struct fw_job job;
  fw_set_quiet(true);
  if (fw_job_plan(&job, &arena, fw_solvers, FW_CHECK, &request) != FW_OK && !*fw_message())
    abort();
  return 0;
}
