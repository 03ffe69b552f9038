// What is measured at each output, in the user's units and frame, and the series that keep it.
#pragma once

#include "nbody/system.h"

enum { NBODY_RADII = 7, NBODY_HALF_MASS = 4 };

struct nbody_energies {
  double kinetic, energy_error, virial_ratio;
};

struct nbody_diagnostics {
  double time, mass, potential;
  struct nbody_energies given, centered; // in the input's frame, and in that of the center of mass
  double virial, force_virial;
  double momentum[3], angular_momentum[3], center[3], center_velocity[3];
  double lagrangian_radii[NBODY_RADII];
};

// From the host's state and potential. `first` is NULL at the start.
struct nbody_diagnostics nbody_diagnose(const struct nbody_system *system, double time,
                                        const struct nbody_diagnostics *first);

// The first series stands for all, which follow it in the job's list.
struct fw_series *nbody_create_series(const struct nbody_system *system);
void nbody_append_series(struct fw_series *series, const struct nbody_diagnostics *row);
struct nbody_diagnostics nbody_series_row(const struct fw_series *series, int64_t row);

// Adds the mass fractions of the Lagrangian radii.
void nbody_describe_fractions(struct fw_contents *results);
