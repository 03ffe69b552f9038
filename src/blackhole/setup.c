#include "blackhole/setup.h"

#include <math.h>
#include <string.h>

struct bh_upload {
  void *pointer;
  const void *host;
  size_t bytes;
};

void bh_plan_upload(struct bh_setup *setup, void *pointer, const void *host, size_t bytes) {
  *FW_APPEND(setup->job->arena, setup->uploads, setup->upload_count) =
      (struct bh_upload){pointer, host, bytes};
  setup->job->plan.device_bytes += (double)bytes;
}

void bh_plan_directions(struct bh_setup *setup, struct bh_directions *directions, int count) {
  double *cosines = FW_NEW(setup->job->arena, double, count),
         *sines = FW_NEW(setup->job->arena, double, count);
  for (int k = 0; k < count; k++)
    sincos((k + 0.5) * 2 * M_PI / count, &sines[k], &cosines[k]);
  directions->count = count;
  bh_plan_upload(setup, (void *)&directions->cosines, cosines, (size_t)count * sizeof(double));
  bh_plan_upload(setup, (void *)&directions->sines, sines, (size_t)count * sizeof(double));
}

fw_status bh_upload(const struct bh_setup *setup) {
  const struct fw_device *device = &setup->job->device;
  struct fw_stream *stream = NULL;
  FW_TRY(fw_stream_create(device, &stream));
  for (const struct bh_upload *upload = setup->uploads; upload < setup->uploads + setup->upload_count;
       upload++) {
    void *copy = NULL;
    FW_TRY(fw_device_allocate(device, &copy, upload->bytes + BH_PADDING * sizeof(double)));
    FW_TRY(fw_stream_copy(stream, copy, upload->host, upload->bytes));
    memcpy(upload->pointer, &copy, sizeof copy);
  }
  return fw_stream_wait(stream);
}
