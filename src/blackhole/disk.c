// The orbits and the thermal flux of the gas, at the radii that a case lists.
#include "blackhole/parameters.h"
#include "blackhole/setup.h"

struct disk {
  const struct bh_setup *setup;
  const double *radii; // on the device
  int64_t count;
};

static fw_status compute(void *context, const struct fw_band *band) {
  const struct disk *self = context;
  const struct bh_orbits task = {self->setup->device_scenes + band->first_row,
                                 self->radii,
                                 self->count,
                                 band->layers[0],
                                 band->layers[1],
                                 band->layers[2],
                                 band->layers[3]};
  return self->setup->kernels->list_orbits(band->stream, &task, band->rows, self->count);
}

static fw_status plan(struct bh_setup *setup, void **context) {
  struct fw_job *job = setup->job;
  struct disk *self = *context = FW_NEW(job->arena, struct disk, 1);
  double *radii = NULL;
  self->setup = setup;
  FW_TRY(bh_read_values(job->arena, job->parameters, "disk.radii", &radii, &self->count));
  bh_plan_upload(setup, (void *)&self->radii, radii, (size_t)self->count * sizeof(double));
  bh_add_sheet(
      job, &setup->sweep,
      (struct fw_sheet){
          .rows = 1,
          .columns = self->count,
          .row_multiple = 1,
          .lacks_row_axis = true,
          .column_axis = {"/disk/radius",
                          "r_g",
                          "all else is 0 outside the disk",
                          FW_FLOAT64,
                          1,
                          {self->count},
                          .data = radii},
          .layers = {{"/disk/energy", "c^2", "of the circular orbit, for a unit of mass", FW_FLOAT64},
                     {"/disk/angular_momentum", "r_g c", "of the circular orbit, for a unit of mass",
                      FW_FLOAT64},
                     {"/disk/angular_velocity", "c/r_g", "as seen from far away", FW_FLOAT64},
                     {"/disk/flux", "sigma T0^4", "f(r): the thermal flux from one face", FW_FLOAT64}},
          .layer_count = 4,
          .work_per_row = (double)self->count,
          .compute = compute,
          .context = self});
  return FW_OK;
}

const struct bh_part bh_disk_part = {"disk.radii", plan};
