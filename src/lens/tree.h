// The tile tree over one band, in plain C against a kernel table. See tiles.h for the method.
#pragma once

#include "lens/kernels.h"
#include "lens/term_list.h"

struct lens_tree {
  int levels; // 0 is the direct sum
  int term_count;
  size_t real_bytes;
  struct lens_grid grid;
  int most_models; // of a pass; 1 as planned
};

struct lens_tree lens_tree_plan(const struct lens_grid *grid, int term_count, enum fw_precision precision,
                                bool is_used);
size_t lens_tree_bytes(const struct lens_tree *tree, int64_t band_rows);

// The tree that lies in one piece of memory.
struct lens_tree_memory {
  char *memory;      // lens_tree_bytes for `most_rows`
  int64_t most_rows; // of a band
  struct lens_level levels[LENS_MOST_LEVELS];
};

// Refines down to the leaves and fills the pass's band. With `is_kept`, the memory is as the last call left
// it, and large tiles that the two bands share are not made again.
fw_status lens_tree_fill(const struct lens_tree *tree, const struct lens_kernels *kernels,
                         struct fw_stream *stream, const struct lens_pass *pass,
                         const struct lens_screen *screen, struct lens_tree_memory *held, bool is_kept);

void lens_make_basis(struct lens_basis *basis);

// Counts the work of both methods on a sample of tiles. It depends on the case and the kind of device alone.
bool lens_tree_is_faster(struct lens_terms terms, const struct lens_grid *grid, bool on_gpu);
