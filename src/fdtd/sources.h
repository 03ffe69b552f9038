// Currents, plane waves and modes: where each acts, with which signals, and what it launches.
#pragma once

#include "fdtd/modes.h"
#include "fdtd/plane_wave.h"
#include "fdtd/pulse.h"

enum fdtd_source_kind { FDTD_CURRENT, FDTD_PLANE_WAVE, FDTD_MODE_SOURCE };

struct fdtd_source {
  enum fdtd_source_kind kind;
  const struct fw_node *entry;
  const char *name;
  struct fdtd_pulse pulse;
  double amplitude;
  struct fdtd_region region;
  int first_signal, signal_count;
  double end; // when it has done

  int component; // of a current

  // Of the other two. The total field starts at node `entry_node`.
  struct fdtd_direction direction;
  int entry_node;
  bool is_sheet;

  double eps, mu; // that a plane wave lies in
  struct fdtd_line line;

  struct fdtd_guide guide;
  struct fdtd_mode profile; // at the pulse's centre
  double lead;              // of the signal of H, which lies half a cell upstream
  bool has_lost_mode;
};

struct fdtd_sources {
  const struct fdtd_scene *scene;
  struct fdtd_source *list;
  int count, signal_count;
  double end;
  bool has_phases; // see fdtd_lay_out
};

fw_status fdtd_read_sources(struct fw_job *job, const struct fdtd_scene *scene, struct fdtd_sources *sources);

// Solves the modes, and finishes the check of the plane waves' faces.
fw_status fdtd_create_sources(struct fw_arena *arena, struct fdtd_sources *sources);

// Once they are created.
enum fdtd_idle fdtd_idle_components(const struct fdtd_sources *sources);

// Puts the signals back to before the first step, for a member of the sweep.
void fdtd_rewind_sources(struct fw_arena *arena, struct fdtd_sources *sources, int member);

// Call it for each step in turn. A signal is taken at the time of the field that it stands in for: that of E
// before the step, or that of H in it.
void fdtd_next_signals(struct fdtd_sources *sources, int64_t step, double *signals);

// The last frequency that the pulses hold anything of.
double fdtd_highest_frequency(const struct fdtd_sources *sources);

struct fdtd_plane_wave fdtd_plane_wave_of(const struct fdtd_grid *grid, const struct fdtd_source *source,
                                          int member);

// What a plane wave's E, or a mode's amplitude, is at the source's centre, over its pulse's spectrum; and the
// power of that, in all or for a plane wave in a unit area. The power is NaN where the wave is evanescent,
// and both are where the mode cannot be found.
fw_status fdtd_launched(const struct fdtd_grid *grid, struct fdtd_source *source, int member,
                        double frequency, double complex *amplitude, double *power);
