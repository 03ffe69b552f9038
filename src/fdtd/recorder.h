// Samples the fields on some patches of points, and keeps their running Fourier sums.
#pragma once

#include "fdtd/engine.h"

enum { FDTD_MOST_PATCHES = 24 };

// Start zeroed.
struct fdtd_recorder {
  struct fdtd_patch patches[FDTD_MOST_PATCHES]; // in global indices, and with all ranks' points counted
  int patch_count;
  int64_t points;
  const double *frequencies;
  int64_t frequency_count; // 0 where it only samples
  int interval;            // in passes; with frequencies it divides FDTD_CHUNK

  const struct fdtd_engine *engine;
  struct fdtd_patch own[FDTD_MOST_PATCHES]; // this rank's planes of each, in stored indices
  int skipped[FDTD_MOST_PATCHES];           // the planes before them
  struct fdtd_sampling sampling;
  int batch;                // samples that wait, so that the sums are read and written once for them all
  struct fdtd_feed phasors; // [sample of the chunk][frequency][2]
  void *sums;               // [member][frequency][2][stride]
};

// A box of points, `count` along each axis and a cell apart, from `start`, which is in cells from node 0.
void fdtd_add_patch(const struct fdtd_grid *grid, struct fdtd_recorder *recorder, int component,
                    const double start[3], const int count[3]);

// Finds this rank's part, and returns the memory that it will take.
double fdtd_split_recorder(const struct fdtd_grid *grid, struct fdtd_recorder *recorder);

fw_status fdtd_create_recorder(const struct fdtd_engine *engine, struct fdtd_recorder *recorder);

// For the chunk that starts with this pass.
fw_status fdtd_send_phasors(const struct fdtd_recorder *recorder, int64_t first_pass);

fw_status fdtd_take_sample(const struct fdtd_recorder *recorder, int state, int place); // in the batch

// After pass `slot` of a chunk; does nothing unless a sample is due. `run` is the passes that are taken
// without a look at the sums, which are whole at its end.
fw_status fdtd_accumulate_if_due(const struct fdtd_recorder *recorder, int member, struct fw_slab run,
                                 int slot, int state);

// A patch's sums as [member][frequency][2][z][y][x], or without frequencies its samples as
// [1][1][part][z][y][x], with a window as its context. The last three axes are the user's if
// `is_turned_back`.
struct fw_array fdtd_patch_array(struct fw_arena *arena, const struct fdtd_recorder *recorder, int patch,
                                 bool is_turned_back);

// What makes a sum the Fourier transform of a component at its own times: H is half a step early.
double complex fdtd_sum_factor(const struct fdtd_grid *grid, int component, double frequency);

// Collective. Fills values[point], on every rank, with the transforms at one frequency, times `scale`.
// `sums` is staging memory for 2 sampling.stride reals.
fw_status fdtd_gather_sums(const struct fdtd_recorder *recorder, int member, int64_t frequency,
                           double complex scale, void *sums, double complex *values);

// Collective. In place, over the ranks.
fw_status fdtd_sum_phasors(double complex *values, int64_t count);
