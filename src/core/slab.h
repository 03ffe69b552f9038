// A count, of planes or of bodies, split over ranks into consecutive slabs.
#pragma once

#include "core/counts.h"

struct fw_slab {
  int64_t first, count;
};

// Slabs start at multiples of `granule` and differ by one granule at most. The longer ones come first, so
// rank 0 has the most, and any empty ones are the last, with first = total.
FW_INLINE struct fw_slab fw_slab_of(int64_t total, int64_t granule, int64_t rank, int64_t ranks) {
  const int64_t granules = fw_divide_up(total, granule), each = granules / ranks, longer = granules % ranks;
  const int64_t first = fw_min(granule * (rank * each + fw_min(rank, longer)), total);
  const struct fw_slab slab = {first, fw_min(granule * (each + (rank < longer)), total - first)};
  return slab;
}

// The rank whose slab holds `index`, which is below `total`.
FW_INLINE int fw_slab_owner(int64_t total, int64_t granule, int64_t index, int64_t ranks) {
  const int64_t granules = fw_divide_up(total, granule), each = granules / ranks, longer = granules % ranks;
  const int64_t at = index / granule;
  return (int)(at < longer * (each + 1) ? at / (each + 1) : (at - longer) / each);
}

// What two slabs have in common; its count may be 0.
FW_INLINE struct fw_slab fw_slab_overlap(struct fw_slab a, struct fw_slab b) {
  const int64_t first = fw_max(a.first, b.first), end = fw_min(a.first + a.count, b.first + b.count);
  const struct fw_slab overlap = {first, fw_max(end - first, 0)};
  return overlap;
}
