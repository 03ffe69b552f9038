// The coefficients of this rank's cells, ghosts included, on the host. Segments that are alike share a
// record, so a uniform region costs one index a segment.
#pragma once

#include "fdtd/scene.h"

enum { FDTD_LONGEST_SEGMENT = 16 };

// Lists of [3][segment] values. The first is zero.
struct fdtd_records {
  double *values;
  int64_t count;
  int32_t *of_segment;
};

// A material with currents, in one segment.
struct fdtd_filling {
  int64_t segment;
  const struct fdtd_material *material;
  int32_t record; // of its weights
};

struct fdtd_medium {
  const struct fdtd_grid *grid;
  struct fdtd_records coefficients[2]; // of E, and of H where mu varies
  struct fdtd_records nodes;           // the off-diagonal terms, times dt/(4 h)
  struct fdtd_records weights;         // without of_segment
  struct fdtd_filling *fillings;       // in the order of their segments, then of their materials
  int64_t filling_count;
};

void fdtd_build_medium(struct fw_arena *arena, const struct fdtd_scene *scene, struct fdtd_medium *medium);

FW_INLINE int64_t fdtd_segment_count(const struct fdtd_layout *layout) {
  return fdtd_first_segment(layout, 0, layout->size[2]);
}

// Whether a record has a value for one cell of its segment.
FW_INLINE bool fdtd_holds_cell(const struct fdtd_layout *layout, const struct fdtd_records *records,
                               int64_t record, int64_t cell) {
  const double *values = records->values + record * 3 * layout->segment + cell;
  return values[0] != 0 || values[layout->segment] != 0 || values[2 * layout->segment] != 0;
}

// One value of the record of the segment that holds a stored cell.
double fdtd_record_value(const struct fdtd_layout *layout, const struct fdtd_records *records, int which,
                         const int at[3]);

double fdtd_coefficient_at(const struct fdtd_medium *medium, int component, const int at[3]);
