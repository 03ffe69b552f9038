// All that a run of the FDTD solver holds.
#pragma once

#include "fdtd/traces.h"

// How far the run is. A pass is two steps, so after an odd number the fields are one step ahead.
struct fdtd_course {
  int64_t member;
  int64_t *steps;   // of each member
  double *energies; // [member][2]: the peak, and the latest since the sources ended or else -1
  int64_t planned;  // steps, when the state was saved
};

struct fdtd_simulation {
  struct fw_job *job;
  struct fdtd_grid grid;
  struct fdtd_scene scene;
  struct fdtd_sources sources;
  struct fdtd_monitors monitors;
  int64_t planned; // steps of a member
  double decay;
  bool is_geometry_only, is_stepped;

  struct fdtd_medium medium;
  struct fdtd_engine engine;
  struct fdtd_stepper stepper;
  struct fdtd_traces traces;
  struct fdtd_course course;
  struct fdtd_pole_store *poles;

  // What belongs to the current member.
  struct fw_device member_device;    // with an arena of its own
  struct fw_recording *chunks[2][2]; // by whether they are silent, and the copy that they start from
};

FW_INLINE int64_t fdtd_passes_of(int64_t steps) {
  return (steps + 1) / 2;
}
