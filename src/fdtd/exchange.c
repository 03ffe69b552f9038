// Two plain steps need two planes from below a face, and from above it one plane and the next one's Ex and
// Ey. Joined slabs trade their faces within the pass, and beforehand need only Ex and Ey from above. All else
// of the ghost planes serves poles, off-diagonal terms and monitors, and travels in a parcel, only where it
// is near to one.
#include "fdtd/exchange.h"

#include "fdtd/slab_face.h"

enum { ROWS_TAG = 8, PARCEL_TAG = 16 };

// What goes one way: out of this rank, or into it.
struct traffic {
  const struct fdtd_grid *grid;
  struct fw_arena *arena;
  struct fw_halo_piece *planes, *parcels, *faces[2];
  struct fdtd_span *spans;
  int64_t plane_count, parcel_count, face_counts[2], span_count;
  int64_t *packed; // values in the parcels of both ways
};

static void add_spans(struct traffic *traffic, int64_t start, int64_t length) {
  const struct fdtd_layout *layout = &traffic->grid->layout;
  for (int part = 0; part < layout->parts; part++)
    for (int64_t done = 0; done < length; done += FDTD_LONGEST_SPAN) {
      const struct fdtd_span span = {part * layout->part + start + done, *traffic->packed,
                                     fw_min(length - done, FDTD_LONGEST_SPAN)};
      *FW_APPEND(traffic->arena, traffic->spans, traffic->span_count) = span;
      *traffic->packed += span.length;
    }
}

// The cells of a row from at[0] to `end`, with their psi.
static void add_cells(struct traffic *traffic, const int at[3], int end, int first_component) {
  const struct fdtd_layout *layout = &traffic->grid->layout;
  for (int component = first_component; component < 6; component++)
    add_spans(traffic, fdtd_offset(layout, component, at[0], at[1], at[2]), end - at[0]);
  for (int axis = 0; axis < 3; axis++) {
    const struct fdtd_layer *layer = &layout->layers[axis];
    const int length = axis == 0 ? fdtd_layer_cells_below(layer, end) - fdtd_layer_cells_below(layer, at[0])
                                 : (end - at[0]) * fdtd_is_in_layer(layer, at[axis]);
    for (int slot = 0; slot < 4; slot++)
      add_spans(traffic, fdtd_psi_offset(layout, axis, at[0], at[1], at[2]) + slot * layer->slot, length);
  }
}

static void add_part_of_plane(struct traffic *traffic, const bool *marks, int z, int first_component) {
  const struct fdtd_layout *layout = &traffic->grid->layout;
  const int across = layout->pitch / layout->segment;
  for (int y = 0; y < layout->size[1]; y++, marks += across)
    for (int first = 0, end = 0; first < across; first = ++end) {
      while (end < across && marks[end])
        end++;
      add_cells(traffic, (int[3]){first * layout->segment, y, z}, end * layout->segment, first_component);
    }
}

static struct fw_halo_piece piece_of(const struct traffic *traffic, int peer, int tag, int64_t start,
                                     int64_t length) {
  const size_t bytes = traffic->grid->real_bytes;
  return (struct fw_halo_piece){
      .peer = peer, .tag = tag, .offset = (size_t)start * bytes, .bytes = (size_t)length * bytes};
}

// A field's components along x and y, in all of a plane.
static void add_rows(struct traffic *traffic, int peer, enum fdtd_field field, int z,
                     struct fw_halo_piece **pieces, int64_t *count) {
  const struct fdtd_layout *layout = &traffic->grid->layout;
  for (int part = 0; part < layout->parts; part++) {
    struct fw_halo_piece *piece = FW_APPEND(traffic->arena, *pieces, *count);
    *piece =
        piece_of(traffic, peer, ROWS_TAG + 2 * (int)field + part,
                 part * layout->part + fdtd_offset(layout, 3 * field, 0, 0, z), 2 * (int64_t)layout->pitch);
    piece->rows = (size_t)layout->size[1];
    piece->stride = (size_t)layout->row * traffic->grid->real_bytes;
  }
}

static void add_planes(struct traffic *traffic, int peer, int tag, int first, int count) {
  const struct fdtd_layout *layout = &traffic->grid->layout;
  const struct fdtd_layer *layer = &layout->layers[2];
  const int64_t starts[2] = {first * layout->plane, fdtd_psi_offset(layout, 2, 0, 0, first)};
  const int64_t lengths[2] = {count * layout->plane, (fdtd_layer_cells_below(layer, first + count) -
                                                      fdtd_layer_cells_below(layer, first)) *
                                                         layer->stride[2]};
  for (int i = 0; i < 2 * layout->parts; i++)
    *FW_APPEND(traffic->arena, traffic->planes, traffic->plane_count) =
        piece_of(traffic, peer, tag + i, i / 2 * layout->part + starts[i % 2], lengths[i % 2]);
}

// What lies on one side of a face.
static void add_side(struct traffic *traffic, const struct fdtd_slab_face *face, bool is_above) {
  const int whole = face->is_joined ? 0 : is_above ? 1 : 2;
  const enum fdtd_field field = is_above ? FDTD_E : FDTD_H;
  if (face->is_joined)
    add_rows(traffic, face->peer, field, face->z - !is_above, &traffic->faces[field],
             &traffic->face_counts[field]);
  else
    add_planes(traffic, face->peer, 4 * is_above, is_above ? face->z : face->z - whole, whole);
  if (is_above)
    add_rows(traffic, face->peer, FDTD_E, face->z + whole, &traffic->planes, &traffic->plane_count);
  const int64_t before = *traffic->packed;
  for (int depth = whole; depth < (face->is_joined ? FDTD_JOINED_GHOSTS : FDTD_GHOSTS); depth++)
    add_part_of_plane(traffic, is_above && depth == 0 ? face->is_sampled : face->is_near,
                      is_above ? face->z + depth : face->z - 1 - depth, is_above && depth == whole ? 2 : 0);
  *FW_APPEND(traffic->arena, traffic->parcels, traffic->parcel_count) =
      piece_of(traffic, face->peer, PARCEL_TAG + is_above, before, *traffic->packed - before);
}

static fw_status upload_parcel(const struct fw_device *device, const struct traffic *traffic,
                               struct fdtd_parcel *parcel) {
  parcel->count = traffic->span_count;
  return fw_device_upload(device, &parcel->spans, traffic->spans,
                          (size_t)parcel->count * sizeof *parcel->spans);
}

fw_status fdtd_create_exchange(const struct fdtd_engine *engine, const struct fdtd_medium *medium,
                               const struct fdtd_monitors *monitors, bool goes_round,
                               struct fdtd_exchange *exchange) {
  const struct fdtd_grid *grid = engine->grid;
  const struct fdtd_layout *layout = &engine->layout;
  *exchange = (struct fdtd_exchange){engine};
  if (grid->busy_ranks == 1)
    return FW_OK;
  FW_LOCAL_ARENA(arena);
  int64_t packed = 0;
  struct traffic out = {grid, &arena, .packed = &packed}, in = out;
  for (int side = 0; side < 2; side++) {
    const int next = grid->rank + (side ? 1 : -1), peer = (next + grid->busy_ranks) % grid->busy_ranks;
    if (next != peer && !goes_round)
      continue;
    struct fdtd_slab_face face = {layout, side ? layout->own_end[2] : layout->own_first[2], peer,
                                  layout->is_joined[side]};
    fdtd_mark_face(&arena, engine, medium, monitors, &face);
    exchange->sent_planes[side] = face.has_near ? FDTD_GHOSTS : 2;
    add_side(&out, &face, !side);
    add_side(&in, &face, side);
  }
  FW_TRY(fw_device_allocate(engine->device, &exchange->sent.packed, (size_t)packed * grid->real_bytes));
  exchange->received = (struct fdtd_parcel){.packed = exchange->sent.packed, .unpacks = true};
  FW_TRY(upload_parcel(engine->device, &out, &exchange->sent));
  FW_TRY(upload_parcel(engine->device, &in, &exchange->received));
  const struct fw_halo_plan planes = {out.planes, in.planes, out.plane_count, in.plane_count};
  const struct fw_halo_plan parcels = {out.parcels, in.parcels, out.parcel_count, in.parcel_count};
  for (int field = 0; field < 2 && engine->runs_errands; field++) {
    const struct fw_halo_plan faces = {out.faces[field], in.faces[field], out.face_counts[field],
                                       in.face_counts[field]};
    FW_TRY(fw_halo_create(engine->device, &faces, &exchange->faces[field]));
  }
  FW_TRY(fw_halo_create(engine->device, &planes, &exchange->planes));
  return fw_halo_create(engine->device, &parcels, &exchange->parcels);
}

fw_status fdtd_trade_faces(const void *exchange, enum fdtd_field field, void *state) {
  const struct fdtd_exchange *own = exchange;
  FW_TRY(fw_halo_start(own->faces[field], own->engine->stream, state));
  return fw_halo_finish(own->faces[field], own->engine->stream);
}

static fw_status carry(const struct fdtd_engine *engine, struct fdtd_parcel parcel, void *state) {
  parcel.state = state;
  return FDTD_LAUNCH(engine, carry, &parcel);
}

fw_status fdtd_start_exchange(const struct fdtd_exchange *exchange, void *state) {
  if (!exchange->planes)
    return FW_OK;
  FW_TRY(carry(exchange->engine, exchange->sent, state));
  FW_TRY(fw_halo_start(exchange->planes, exchange->engine->stream, state));
  return fw_halo_start(exchange->parcels, exchange->engine->stream, exchange->sent.packed);
}

fw_status fdtd_finish_exchange(const struct fdtd_exchange *exchange, void *state) {
  if (!exchange->planes)
    return FW_OK;
  FW_TRY(fw_halo_finish(exchange->planes, exchange->engine->stream));
  FW_TRY(fw_halo_finish(exchange->parcels, exchange->engine->stream));
  return carry(exchange->engine, exchange->received, state);
}
