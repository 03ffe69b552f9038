// Where a run stands on its grid of times: whole steps, or for Hermite whole output intervals.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct nbody_timeline {
  double period, end;
  int64_t whole; // periods up to the end
  bool has_rest; // a shorter one follows them
};

// It lies between two points of the grid only at an end, which may later be moved.
struct nbody_mark {
  double time;
  int64_t passed; // points of the grid after 0
  int64_t is_between;
};

struct nbody_leg {
  int64_t pieces; // whole periods, or else one shorter piece
  double span;    // of each
  struct nbody_mark end;
};

struct nbody_timeline nbody_timeline_of(double period, double end);
bool nbody_has_ended(const struct nbody_timeline *timeline, struct nbody_mark mark);

// The way on from a mark that is not the end, by at most this many pieces.
struct nbody_leg nbody_next_leg(const struct nbody_timeline *timeline, struct nbody_mark from, int64_t most);
