#include "lattice/scalars.h"
#include "lattice/walk_cpu.h"

#if FW_BITS == 64
static fw_status fold(struct fw_stream *stream, const double *rows, int groups, int count, double *sums) {
  memset(sums, 0, (size_t)groups * LATTICE_SUMS * sizeof *sums);
  for (int64_t group = 0; group < groups; group++)
    for (int row = 0; row < count; row++)
      for (int k = 0; k < LATTICE_SUMS; k++)
        sums[group * LATTICE_SUMS + k] += rows[(group * count + row) * LATTICE_SUMS + k];
  return FW_OK;
}

static fw_status step(struct fw_stream *stream, const double *rows, int batch, int count,
                      enum lattice_step which, struct lattice_scalars *scalars) {
  double sums[LATTICE_MOST_BATCH][LATTICE_SUMS];
  FW_TRY(fold(stream, rows, batch, count, &sums[0][0]));
  for (int member = 0; member < batch; member++)
    take_scalar_step(&scalars[member], sums[member], which);
  return FW_OK;
}
#endif

#include "lattice/tables.h"
