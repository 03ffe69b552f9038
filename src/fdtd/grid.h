// The whole grid, its walls, and this rank's slab of it.
//
// The user's axes are turned, keeping their handedness, so that a flat or thin one lies in the middle and
// long ones serve for rows and slabs. Everything is turned as it is read, and turned back as it is written.
#pragma once

#include "core/slab.h"
#include "driver/solver.h"
#include "fdtd/imaginary.h"
#include "fdtd/layout.h"

enum { FDTD_FEWEST_PLANES = FDTD_GHOSTS + 1 }; // in a slab; the last may be a magnetic wall's

enum { FDTD_VALUES_WORTH_THREADS = 50000 }; // in a loop on the host

enum fdtd_wall { FDTD_PML, FDTD_ABSORBER, FDTD_PEC, FDTD_PMC, FDTD_PERIODIC };

struct fdtd_grid {
  int turn; // axis a is the user's (a + turn) % 3
  double h, dt, courant;
  int cells[3];
  int points[3];    // stored along each axis: the cells, and the node on a magnetic wall at the high end
  bool is_flat[3];  // in the case; under Bloch's condition the layout still has ghosts there
  double corner[3]; // where node 0 lies
  enum fdtd_wall walls[3][2];
  double thickness; // of PML and absorber, in cells

  double (*sweep)[3]; // the Bloch vectors
  int members;
  bool is_sweep;
  bool has_bloch[3];           // in any member
  double stability_dimensions; // what the number of dimensions is in the bound on the time step

  enum fw_precision precision;
  size_t real_bytes;
  int rank, busy_ranks; // the others own nothing
  struct fw_slab slab;
  int most_planes;           // in any rank's
  int origin[3];             // the global index of the layout's first cell
  struct fdtd_layout layout; // without what lies on the device
};

fw_status fdtd_read_grid(struct fw_job *job, struct fdtd_grid *grid);

// Once the planes are dealt. `has_phases` says that a source carries the Bloch phase across the cell, which
// makes the fields complex.
void fdtd_lay_out(const struct fw_job *job, bool has_phases, struct fdtd_grid *grid);

FW_INLINE bool fdtd_is_idle(const struct fdtd_grid *grid) {
  return grid->rank >= grid->busy_ranks;
}

FW_INLINE int fdtd_own_axis(const struct fdtd_grid *grid, int user_axis) {
  return (user_axis + 3 - grid->turn) % 3;
}

FW_INLINE int fdtd_user_axis(const struct fdtd_grid *grid, int axis) {
  return (axis + grid->turn) % 3;
}

FW_INLINE char fdtd_axis_name(const struct fdtd_grid *grid, int axis) {
  return "xyz"[fdtd_user_axis(grid, axis)];
}

FW_INLINE int fdtd_own_component(const struct fdtd_grid *grid, int user_component) {
  return user_component / 3 * 3 + fdtd_own_axis(grid, user_component % 3);
}

FW_INLINE bool fdtd_is_absorbing(enum fdtd_wall wall) {
  return wall == FDTD_PML || wall == FDTD_ABSORBER;
}

FW_INLINE bool fdtd_is_periodic(const struct fdtd_grid *grid, int axis) {
  return grid->walls[axis][0] == FDTD_PERIODIC;
}

// Zero where the key is absent.
void fdtd_read_vector(const struct fdtd_grid *grid, const struct fw_node *section, const char *name,
                      double vector[3]);

double fdtd_cell_count(const struct fdtd_grid *grid);
int fdtd_wall_ghosts(const struct fdtd_grid *grid, int axis, int side); // the cells stored beyond a wall

// The field at an index that may lie beyond the walls is `factor` times that at `index` inside them.
struct fdtd_image {
  int index;
  double complex factor; // 0 on an electric wall
  bool is_mirrored;
};
struct fdtd_image fdtd_resolve(const struct fdtd_grid *grid, int member, int axis, int index, bool is_half);

// Where materials are looked up for an index; 0 on a flat axis.
double fdtd_position(const struct fdtd_grid *grid, int axis, int index, bool is_half);

// exp(2 pi i k r) along one axis, at a position in cells.
double complex fdtd_bloch_phase(const struct fdtd_grid *grid, int member, int axis, double cells);

// How deep a position, in cells, lies in a layer of this kind: 0 outside it and 1 at the wall.
double fdtd_depth(const struct fdtd_grid *grid, enum fdtd_wall kind, int axis, double cells);

// The global indices that keep psi, on one side of an axis.
struct fw_slab fdtd_pml_cells(const struct fdtd_grid *grid, int axis, int side);

// The PML's b at a depth, in a medium of this refractive index.
double fdtd_pml_decay(double courant, double index, double depth);
