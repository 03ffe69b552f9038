#include "fdtd/slab_face.h"

#include <string.h>

enum { REACH = 2 }; // in cells

// Of the cells from `first` to `last`.
static void mark_cells(const struct fdtd_layout *layout, const int64_t first[2], const int64_t last[2],
                       bool *marks) {
  for (int64_t y = fw_max(first[1], 0); y <= fw_min(last[1], layout->size[1] - 1); y++)
    for (int64_t i = fw_max(first[0], 0) / layout->segment;
         i <= fw_min(last[0], layout->pitch - 1) / layout->segment; i++)
      marks[fdtd_first_segment(layout, (int)y, 0) + i] = true;
}

static void mark_around(struct fdtd_slab_face *face, int64_t segment, const struct fdtd_records *records,
                        int64_t record) {
  const struct fdtd_layout *layout = face->layout;
  const int64_t across = fdtd_first_segment(layout, 1, 0), x = segment % across * layout->segment,
                y = segment / across % layout->size[1];
  int low = 0, high = layout->segment - 1;
  while (low < high && !fdtd_holds_cell(layout, records, record, low))
    low++;
  while (low < high && !fdtd_holds_cell(layout, records, record, high))
    high--;
  mark_cells(layout, (int64_t[2]){x + low - REACH - 1, y - REACH},
             (int64_t[2]){x + high + REACH + 1, y + REACH}, face->is_near);
  face->has_near = true;
}

// From the planes that both ranks hold, so that they agree.
static void mark_near(const struct fdtd_engine *engine, const struct fdtd_medium *medium,
                      struct fdtd_slab_face *face) {
  const int depth = face->is_joined ? FDTD_JOINED_GHOSTS : FDTD_GHOSTS;
  const int64_t start = fdtd_first_segment(face->layout, 0, face->z - depth),
                end = fdtd_first_segment(face->layout, 0, face->z + depth);
  for (int64_t segment = start; segment < end; segment++)
    if (medium->nodes.of_segment[segment])
      mark_around(face, segment, &medium->nodes, medium->nodes.of_segment[segment]);
  for (int64_t i = 0; i < medium->filling_count && !engine->runs_errands; i++)
    if (medium->fillings[i].segment >= start && medium->fillings[i].segment < end)
      mark_around(face, medium->fillings[i].segment, &medium->weights, medium->fillings[i].record);
}

// Points between the planes on both sides of the face. Ghosts beyond a wall are filled from anywhere along
// their axis.
static void mark_sampled(const struct fdtd_grid *grid, const struct fdtd_patch *patch,
                         struct fdtd_slab_face *face) {
  const int below = face->z - 1 + grid->origin[2] - patch->first[2];
  if (patch->fraction[2] == 0 || below < 0 || below >= patch->count[2])
    return;
  int64_t first[2], last[2];
  for (int axis = 0; axis < 2; axis++) {
    first[axis] = patch->first[axis] - grid->origin[axis];
    last[axis] = first[axis] + patch->count[axis];
    if (first[axis] < face->layout->own_first[axis] || last[axis] >= face->layout->own_end[axis]) {
      first[axis] = 0;
      last[axis] = face->layout->size[axis];
    }
  }
  mark_cells(face->layout, first, last, face->is_sampled);
}

void fdtd_mark_face(struct fw_arena *arena, const struct fdtd_engine *engine,
                    const struct fdtd_medium *medium, const struct fdtd_monitors *monitors,
                    struct fdtd_slab_face *face) {
  const int64_t count = fdtd_first_segment(face->layout, 0, 1);
  face->is_near = FW_NEW(arena, bool, count);
  mark_near(engine, medium, face);
  face->is_sampled = memcpy(FW_NEW(arena, bool, count), face->is_near, (size_t)count);
  for (int i = 0; i < monitors->count; i++)
    for (int patch = 0; patch < monitors->list[i].recorder.patch_count; patch++)
      mark_sampled(engine->grid, &monitors->list[i].recorder.patches[patch], face);
}
