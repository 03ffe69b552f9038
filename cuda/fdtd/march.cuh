// Two steps in one pass over memory. A block marches an x-y tile through a run of planes, the second step one
// plane behind the first; tiles overlap, and recompute their rims. A thread holds 16 bytes of a row: its
// neighbours along x come by shuffle, along y through shared memory, and along z from its own registers.
//
// All else waits in shared memory: the next plane, psi from one step to the other, and the coefficients. So
// the PML costs no registers, and no load stands behind the next plane's, which would have to come back
// first.
#pragma once

#include "cuda/core/early_launch.cuh"
#include "fdtd/physics.h"

#include <cuda_pipeline.h>

enum {
  PACK = 16 / sizeof(real),
  TILE_PACKS = 16,
  TILE_STEP = (TILE_PACKS - 2) * PACK, // along x
  RIM_ROWS = 2,
  MOST_TILE_ROWS = 24, // more would spill registers, which costs a third of the speed
  FLAT_ROWS = 8,
  LONGEST_RUN = 16,
  STAGED_SLOTS = 6,
  TRADED_SLOTS = 8,
  COEFFICIENT_SLOTS = 6, // of a field, for the planes of the two steps
  PSI_SLOTS = 12,        // four for each of three planes: arriving, in the first step, and in the second
};

struct __align__(16) cells {
  real of[PACK];
};

// The PML's b across a block, for the updates of E and of H.
template <bool IS_FLAT> struct decay_tables {
  cells x[2][TILE_PACKS];
  real y[2][MOST_TILE_ROWS], z[2][(IS_FLAT ? FLAT_ROWS : 1) * LONGEST_RUN + 4];
};

// One instruction, which the compiler does not find by itself.
static __device__ real *step_on(const real *pointer, int count, int64_t stride) {
  real *result = (real *)pointer;
  if (count > 0)
    asm("mad.wide.u32 %0, %1, %2, %3;"
        : "=l"(result)
        : "r"((unsigned)stride), "r"(count * (int)sizeof(real)), "l"(pointer));
  return result;
}

static __device__ void store_cells(real *to, const cells &value) {
  __builtin_assume(__isGlobal(to));
  *(cells *)to = value;
}

struct fdtd_tiling {
  int rows;           // of threads; on a flat y each takes a run of planes of its own
  int tiles[2];       // along x and y
  int band;           // tiles that go through all planes before the next ones start
  int first[2];       // the first tile's first cell and row
  int psi_first[3];   // where each axis's slots start in shared memory, in packs
  int psi_threads[3]; // the most threads of a block that are in each layer
  int shared_bytes, resident_blocks;
};

template <bool IS_FLAT, bool IS_MAGNETIC, fdtd_idle IDLE> struct march {
  enum { FIELDS = 1 + IS_MAGNETIC }; // that have coefficients

  const fdtd_layout &layout;
  const fdtd_tiling &tiling;
  const real *from, *to;
  cells *shared;
  decay_tables<IS_FLAT> &decays;
  int x, y, first, end; // the planes to write
  int thread, threads, first_decay;
  int psi_slot[3];
  unsigned at, psi_at[3], record_at[2]; // within a plane
  bool is_stored, is_written, has_psi[2];

  __device__ bool is_plane(int z) const {
    return (unsigned)z < (unsigned)layout.size[2];
  }

  static __device__ bool is_stepped(int component) {
    return !(IDLE >> component & 1);
  }

  static __device__ bool is_psi_stepped(int axis, int number) {
    return is_stepped(3 * (number / 2) + (axis + 2 - number % 2) % 3);
  }

  __device__ bool is_in_layer(int axis, int z) const {
    return (axis < 2 ? has_psi[axis] : is_stored && fdtd_is_in_layer(&layout.layers[2], z)) && is_plane(z);
  }

  __device__ cells &slot(int number) const {
    return shared[number * threads + thread];
  }

  __device__ cells &psi(int axis, int turn, int number) const {
    return shared[psi_slot[axis] + (4 * turn + number) * tiling.psi_threads[axis]];
  }

  // The thread's cells in one copy of the state. Further components are a small step away.
  __device__ real *fields_in(const real *copy, int z) const {
    return (real *)copy + (uint64_t)(unsigned)z * (unsigned)layout.plane + at;
  }

  __device__ real *psi_in(const real *copy, int axis, int z) const {
    const fdtd_layer &layer = layout.layers[axis];
    const unsigned plane = axis == 2 ? fdtd_layer_cells_below(&layer, z) : z;
    return (real *)copy + (axis == 2 ? layer.base : 0) + (uint64_t)plane * (unsigned)layer.stride[2] +
           psi_at[axis];
  }

  // Starts a copy to shared memory, of zeros where the cells are not stored.
  __device__ void fetch_field(fdtd_field field, int z) const {
    const int bytes = is_stored && is_plane(z) ? sizeof(cells) : 0;
    const real *source = fields_in(from, is_plane(z) ? z : 0);
    FDTD_EACH (c, 3)
      if (is_stepped(3 * field + c))
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(
                         (unsigned)__cvta_generic_to_shared(&slot(3 * field + c))),
                     "l"(step_on(source, 3 * field + c, layout.pitch)), "r"(bytes)
                     : "memory");
  }

  // All that the first step needs on a plane.
  __device__ void fetch(int z, int turn) const {
    fetch_field(FDTD_E, z + 1);
    fetch_field(FDTD_H, z);
    FDTD_EACH (axis, 3)
      if (is_in_layer(axis, z))
        FDTD_EACH (number, 4)
          if (is_psi_stepped(axis, number))
            __pipeline_memcpy_async(&psi(axis, turn, number),
                                    step_on(psi_in(from, axis, z), number, layout.layers[axis].slot),
                                    sizeof(cells));
  }

  __device__ int record(fdtd_field field, int z) const {
    const fdtd_index &index = layout.indices[field];
    const bool exists = is_stored && is_plane(z) && (field == FDTD_E || IS_MAGNETIC);
    return exists ? __ldg(index.records + fdtd_first_record(&index, 0, z) + record_at[field]) : 0;
  }

  __device__ cells &coefficient(fdtd_field field, int c, int z) const {
    return slot(STAGED_SLOTS + (IS_FLAT ? 0 : TRADED_SLOTS) + COEFFICIENT_SLOTS * field + 3 * (z & 1) + c);
  }

  // Through the L1 cache: most threads of all blocks ask for the same few bytes.
  __device__ void fetch_coefficients(fdtd_field field, int z, int record) const {
    const real *pool =
        step_on((const real *)layout.pool[field] + (unsigned)x % FDTD_SEGMENT, 3 * FDTD_SEGMENT, record);
    FDTD_EACH (c, 3)
      if (is_stepped(3 * field + c))
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(
                         (unsigned)__cvta_generic_to_shared(&coefficient(field, c, z))),
                     "l"(pool + c * FDTD_SEGMENT)
                     : "memory");
  }

  // For the block's planes, from its lowest on.
  __device__ void fetch_decays(int lowest, int planes) const {
    FDTD_EACH (field, 2) {
      if (threadIdx.y == 0 && (unsigned)x < (unsigned)layout.pitch)
        decays.x[field][threadIdx.x] = *(const cells *)((const real *)layout.decay[0][field] + x);
      if (!IS_FLAT && threadIdx.x == 0 && y < layout.size[1])
        decays.y[field][threadIdx.y] = ((const real *)layout.decay[1][field])[y];
      for (int i = thread; i < planes; i += threads)
        if (is_plane(lowest + i))
          decays.z[field][i] = ((const real *)layout.decay[2][field])[lowest + i];
    }
  }

  // Each of the four updates trades the x and z components of the field that it differentiates.
  __device__ void offer(int update, const cells (&field)[3]) const {
    if (!IS_FLAT)
      FDTD_EACH (k, 2)
        slot(STAGED_SLOTS + 2 * update + k) = field[2 - 2 * k];
  }

  __device__ void meet() const {
    if (!IS_FLAT)
      __syncthreads();
  }

  __device__ void find_slopes(fdtd_field field, int update, const cells (&own)[3], const cells (&along_z)[3],
                              cells (&slopes)[3][2]) const {
    const bool is_forward = field == FDTD_H;
    const bool has_row = is_forward ? threadIdx.y + 1 < blockDim.y : threadIdx.y > 0;
    FDTD_EACH (k, 2) {
      const cells &across = own[1 + k];
      real outer =
          is_forward ? __shfl_down_sync(~0u, across.of[0], 1) : __shfl_up_sync(~0u, across.of[PACK - 1], 1);
      if (is_forward && threadIdx.x == TILE_PACKS - 1)
        outer = 0;
      cells along_y = {};
      if (!IS_FLAT && has_row)
        along_y = (&slot(STAGED_SLOTS + 2 * update + k))[is_forward ? TILE_PACKS : -TILE_PACKS];
      FDTD_EACH (i, PACK) {
        const int next = is_forward ? i + 1 : i - 1;
        slopes[0][k].of[i] =
            fdtd_slope(field, across.of[i], next >= 0 && next < PACK ? across.of[next & (PACK - 1)] : outer);
        slopes[1][k].of[i] = IS_FLAT ? 0 : fdtd_slope(field, own[2 - 2 * k].of[i], along_y.of[i]);
        slopes[2][k].of[i] =
            IS_FLAT && layout.is_flat[2] ? 0 : fdtd_slope(field, own[k].of[i], along_z[k].of[i]);
      }
    }
  }

  __device__ void stretch(fdtd_field field, int step, int axis, int z, int turn, cells (&slopes)[2]) const {
    cells decay = decays.x[field][threadIdx.x];
    if (axis > 0)
      FDTD_EACH (i, PACK)
        decay.of[i] = axis == 1 ? decays.y[field][threadIdx.y] : decays.z[field][z - first_decay];
    cells values[2] = {psi(axis, turn, 2 * field), psi(axis, turn, 2 * field + 1)};
    FDTD_EACH (k, 2) {
      if (!is_psi_stepped(axis, 2 * field + k))
        continue;
      FDTD_EACH (i, PACK)
        slopes[k].of[i] = fdtd_stretch(slopes[k].of[i], decay.of[i], &values[k].of[i]);
      if (step == 0)
        psi(axis, turn, 2 * field + k) = values[k];
      else if (is_written && z >= first && z < end)
        store_cells(step_on(psi_in(to, axis, z), 2 * field + k, layout.layers[axis].slot), values[k]);
    }
  }

  // `along_z` is the other field on the plane ahead for H, and on the one behind for E.
  __device__ void update(fdtd_field field, int step, int z, int turn, cells (&value)[3],
                         const cells (&other)[3], const cells (&along_z)[3]) const {
    cells coefficients[3], slopes[3][2];
    find_slopes(field, 2 * step + (field == FDTD_E), other, along_z, slopes);
    FDTD_EACH (axis, 3)
      if (!(IS_FLAT && axis == 1) && is_in_layer(axis, z))
        stretch(field, step, axis, z, turn, slopes[axis]);
    FDTD_EACH (c, 3)
      if (field == FDTD_E || IS_MAGNETIC)
        coefficients[c] = coefficient(field, c, z);
    FDTD_EACH (i, PACK) {
      fdtd_slopes lane;
      FDTD_EACH (j, 6)
        lane.of[j / 2][j % 2] = slopes[j / 2][j % 2].of[i];
      const fdtd_vector curl = fdtd_curl(&lane);
      FDTD_EACH (c, 3) {
        const real factor = field == FDTD_E || IS_MAGNETIC ? coefficients[c].of[i] : (real)layout.courant;
        value[c].of[i] = fdtd_advance(field, value[c].of[i], factor, curl.of[c]);
      }
    }
    if (step == 1 && is_written && z >= first && z < end)
      FDTD_EACH (c, 3)
        if (is_stepped(3 * field + c))
          store_cells(step_on(fields_in(to, z), 3 * field + c, layout.pitch), value[c]);
  }

  // turns[] are psi's places for the plane behind, this one and the next. records[][] are those of the last
  // three planes, this one last: coefficients are only fetched where their slots hold others. What the first
  // turn reads unset in shared memory goes into planes that no result depends on.
  __device__ void run(int planes) const {
    cells e[3] = {}, h_behind[3] = {}, e_behind[3] = {}, final_h[3] = {};
    int z = first - 2, turns[3] = {0, 1, 2};
    int records[2][3] = {{-1, -1, record(FDTD_E, z)}, {-1, -1, record(FDTD_H, z)}};
    if (is_stored && is_plane(z))
      FDTD_EACH (c, 3)
        e[c] = *(const cells *)step_on(fields_in(from, z), c, layout.pitch);
    fetch(z, turns[1]);
    __pipeline_commit();
    fetch_decays(first_decay, (IS_FLAT ? blockDim.y : 1) * planes + 4);
    offer(0, e);
    __syncthreads();
    for (; z <= first + planes; z++) {
      cells e_ahead[3], h[3];
      FDTD_EACH (field, FIELDS) {
        if (records[field][2] != records[field][0])
          fetch_coefficients((fdtd_field)field, z, records[field][2]);
        records[field][0] = records[field][1];
        records[field][1] = records[field][2];
      }
      __pipeline_commit();
      __pipeline_wait_prior(IS_MAGNETIC ? 0 : 1);
      FDTD_EACH (c, 3) {
        e_ahead[c] = slot(c);
        h[c] = slot(3 + c);
      }
      FDTD_EACH (field, FIELDS)
        records[field][2] = record((fdtd_field)field, z + 1);
      if (z < end)
        fetch(z + 1, turns[2]);
      __pipeline_commit();
      update(FDTD_H, 0, z, turns[1], h, e, e_ahead);
      offer(1, h);
      meet();

      __pipeline_wait_prior(1);
      // Flat runs may be so short that it pays to leave out what nothing depends on.
      if (!IS_FLAT || z >= first - 1)
        update(FDTD_E, 0, z, turns[1], e, h, h_behind);
      if (!IS_FLAT || z >= first)
        update(FDTD_H, 1, z - 1, turns[0], h_behind, e_behind, e);
      offer(3, h_behind);
      offer(0, e_ahead);
      meet();

      if (!IS_FLAT || z > first)
        update(FDTD_E, 1, z - 1, turns[0], e_behind, h_behind, final_h);
      offer(2, e);
      const int freed = turns[0];
      turns[0] = turns[1];
      turns[1] = turns[2];
      turns[2] = freed;
      FDTD_EACH (c, 3) {
        final_h[c] = h_behind[c];
        h_behind[c] = h[c];
        e_behind[c] = e[c];
        e[c] = e_ahead[c];
      }
    }
  }
};

// At the end of the storage a tile needs no rim.
static __device__ bool is_off_rim(int place, int places, int rim, int start, int length, int size) {
  return (place >= rim || start == 0) && (place < places - rim || start + length >= size);
}

// The planes from `first` to `end` are cut into runs of `planes`. The last run, which is slow where it holds
// a PML, is started first.
template <bool IS_FLAT, bool IS_MAGNETIC, fdtd_idle IDLE>
static __global__ void __launch_bounds__(TILE_PACKS *MOST_TILE_ROWS, 1)
    take_two_steps(const __grid_constant__ fdtd_layout layout, const __grid_constant__ fdtd_tiling tiling,
                   const real *from, real *to, int first, int end, int planes) {
  extern __shared__ cells shared[];
  __shared__ decay_tables<IS_FLAT> decays;
  const int lane = threadIdx.x, row = threadIdx.y, rows = blockDim.y,
            tiles = tiling.tiles[0] * tiling.tiles[1];
  const int layers = gridDim.x / tiles, earlier = blockIdx.x / (tiling.band * layers) * tiling.band;
  const int band = min(tiling.band, tiles - earlier), place = blockIdx.x - earlier * layers;
  const int tile = earlier + place % band, layer = (place / band + layers - 1) % layers;
  const int left = tiling.first[0] + tile % tiling.tiles[0] * TILE_STEP;
  const int top = tiling.first[1] + tile / tiling.tiles[0] * (rows - 2 * RIM_ROWS);
  const int width = (int)fw_round_up(layout.size[0], FDTD_SEGMENT);
  const int64_t part = blockIdx.y * layout.part;

  march<IS_FLAT, IS_MAGNETIC, IDLE> self = {layout, tiling, from + part,        to + part,
                                            shared, decays, left + lane * PACK, IS_FLAT ? 0 : top + row};
  self.first = first + (IS_FLAT ? layer * rows + row : layer) * planes;
  self.end = min(self.first + planes, end);
  self.thread = row * TILE_PACKS + lane;
  self.threads = rows * TILE_PACKS;
  self.is_stored = (unsigned)self.x < (unsigned)width && self.y < layout.size[1] && self.first < end;
  self.is_written = self.is_stored && is_off_rim(lane, TILE_PACKS, 1, left, TILE_PACKS * PACK, width) &&
                    (IS_FLAT || is_off_rim(row, rows, RIM_ROWS, top, rows, layout.size[1])) &&
                    self.y >= layout.own_first[1] && self.y < layout.own_end[1];
  self.at = self.is_stored ? (unsigned)fdtd_offset(&layout, 0, self.x, self.y, 0) : 0;
  FDTD_EACH (field, 2)
    self.record_at[field] =
        (unsigned)fdtd_first_record(&layout.indices[field], self.y, 0) + (unsigned)self.x / FDTD_SEGMENT;
  FDTD_EACH (axis, 3)
    self.psi_at[axis] = (unsigned)(fdtd_psi_offset(&layout, axis, self.x, self.y, 0) -
                                   (axis == 2 ? layout.layers[2].base : 0));
  int before[2]; // the tile's cells of each layer that come before this thread's
  FDTD_EACH (axis, 2) {
    const fdtd_layer *pml = &layout.layers[axis];
    self.has_psi[axis] = self.is_stored && fdtd_is_in_layer(pml, axis ? self.y : self.x);
    before[axis] = fdtd_layer_cells_below(pml, axis ? self.y : self.x) -
                   fdtd_layer_cells_below(pml, axis ? top : max(left, 0));
  }
  self.psi_slot[0] = tiling.psi_first[0] + row * (tiling.psi_threads[0] / rows) + before[0] / PACK;
  self.psi_slot[1] = tiling.psi_first[1] + before[1] * TILE_PACKS + lane;
  self.psi_slot[2] = tiling.psi_first[2] + self.thread;
  self.first_decay = first + layer * (IS_FLAT ? rows : 1) * planes - 3;

  fw_admit_next_kernel();
  fw_await_earlier_kernels();
  self.run(IS_FLAT ? planes : self.end - self.first);
}
