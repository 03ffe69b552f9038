// The fields at the probes, after every step.
#pragma once

#include "fdtd/monitors.h"
#include "fdtd/stepper.h"

struct fdtd_traces {
  const struct fdtd_monitors *monitors;
  struct fw_series *series; // [step][column], complex; the members of a sweep follow each other
  struct fdtd_corner *corners;
  int corner_count;
};

// Gives the stepper its taps. Without probes there is no series.
fw_status fdtd_create_traces(struct fw_job *job, const struct fdtd_monitors *monitors,
                             struct fdtd_stepper *stepper, struct fdtd_traces *traces);

// Collective. Appends the steps of these passes of a chunk, which the stream must have finished.
fw_status fdtd_extend_traces(const struct fdtd_traces *traces, const struct fdtd_stepper *stepper, int member,
                             int first_slot, int end_slot);

// One column from a row on.
double complex *fdtd_copy_trace(struct fw_arena *arena, const struct fdtd_traces *traces, int column,
                                int64_t first_row, int64_t count);
