#include "lens/solver.h"

#include "lens/parameters.h"

static fw_status create(void *context) {
  struct lens *self = context;
  for (int i = 0; i < self->map_count; i++)
    FW_TRY(lens_map_create(self->maps[i]));
  return self->points ? lens_points_create(self->points) : FW_OK;
}

const struct fw_solver lens_solver = {
    .name = "lens",
    .summary = "strong lensing by a galaxy cluster, from a Lenstool model",
    .work_unit = "halo-pixels",
    .keys = lens_keys,
    .foreign_case = {".par", "model", "{runmode: true}"},
    .plan = lens_plan,
    .create = create,
    .describe_results = lens_describe_results,
};
