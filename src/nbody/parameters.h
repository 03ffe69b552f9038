// The keys of a case, and what they come to. All is in the user's units.
#pragma once

#include "core/variants.h"
#include "io/keys.h"
#include "nbody/arrays.h"

// In the order of their keys' words.
enum nbody_integrator {
  NBODY_HERMITE,
  NBODY_LEAPFROG,
  NBODY_HEUN,
  NBODY_RK4,
  NBODY_EULER,
  NBODY_SYMPLECTIC_EULER
};
enum nbody_shape { NBODY_PLUMMER, NBODY_KING, NBODY_BALL, NBODY_BOX };
enum nbody_generator { NBODY_MWC, NBODY_CONG, NBODY_SHR3, NBODY_KISS };

#define NBODY_MOST_BODIES 16777216
#define NBODY_G_PC_MSUN_KMS 4.30091727e-3

struct nbody_units {
  double G;
  const char *length, *mass, *time, *velocity;
  const char *time_in_words;
};

struct nbody_model {
  enum nbody_shape shape;
  enum nbody_generator generator;
  int64_t count, seed;
  double mass, half_mass_radius; // the second is 0 where the model keeps its own size
  double virial_ratio, w0;
  double extent; // the side of the box, or the diameter of the ball
  bool has_random_velocities;
  double speed;
};

struct nbody_settings {
  const char *file; // NULL for a model
  struct nbody_model model;
  struct nbody_units units;
  struct nbody_law law;
  enum nbody_integrator integrator;
  enum fw_precision precision;
  double step, eta;
  double end_time, output_every, max_energy_error;
  bool writes_snapshots;
};

extern const struct fw_key nbody_keys[];

// Refuses keys that contradict each other, and drops those that have no effect.
fw_status nbody_read_settings(struct fw_arena *arena, struct fw_node *given, struct nbody_settings *settings);

// Once the bodies are read: a snapshot may bring its own G and units, which are otherwise 0 and NULL.
fw_status nbody_settle_units(struct fw_arena *arena, struct fw_node *given, double file_G,
                             const char *file_units, struct nbody_settings *settings);

// Once the time in which the system changes is known.
fw_status nbody_settle_outputs(struct fw_arena *arena, struct fw_node *given, double natural_time,
                               struct nbody_settings *settings);
