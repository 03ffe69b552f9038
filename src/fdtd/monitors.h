// What the monitors of a case are to record.
#pragma once

#include "fdtd/recorder.h"
#include "fdtd/sources.h"

enum fdtd_monitor_kind {
  FDTD_PROBE,
  FDTD_RESONANCES,
  FDTD_FRAMES,
  FDTD_DFT,
  FDTD_FLUX,
  FDTD_FAR_FIELD,
  FDTD_MODE
};

// A rectangle on a plane of nodes. It has four patches in turn: E_u and H_v at the points of E_u, then E_v
// and H_u at those of E_v, u and v being the axes that follow the normal.
struct fdtd_face {
  int normal, node, outward;
};

struct fdtd_monitor {
  enum fdtd_monitor_kind kind;
  const struct fw_node *entry;
  const char *name, *path; // for messages, and of its group in the results
  struct fdtd_region region;

  int component, column; // of a probe or resonances: its place among the traces

  struct fdtd_recorder recorder; // of the other kinds; frames and dft have a patch for each component
  struct fdtd_face faces[6];
  int face_count;
  bool is_plane;
  struct fdtd_guide guide;
  double *angles[2]; // theta and phi
  int64_t angle_counts[2];
  const struct fdtd_material *surroundings; // of a far field
};

struct fdtd_monitors {
  struct fdtd_monitor *list;
  int count, columns;
};

extern const char *const fdtd_component_names[6];

FW_INLINE const char *fdtd_component_name(const struct fdtd_grid *grid, int component) {
  return fdtd_component_names[component / 3 * 3 + fdtd_user_axis(grid, component % 3)];
}

fw_status fdtd_read_monitors(struct fw_job *job, const struct fdtd_sources *sources,
                             struct fdtd_monitors *monitors);

// The positions, in cells, of the points of frames or a dft along an axis.
double fdtd_box_start(const struct fdtd_region *region, int axis);
