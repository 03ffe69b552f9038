// Two plain steps need two planes from below a face, and from above it one plane and the next one's Ex and
// Ey. All else of the ghost planes serves poles and off-diagonal terms, and travels only where it is near to
// one. Whole planes go as they lie, and the rest in a parcel.
#include "fdtd/exchange.h"

enum { REACH = 2, PARCEL_TAG = 8 }; // REACH is in rows

// One face of the slab, below plane `z`.
struct face {
  const struct fdtd_layout *layout;
  int z, peer;
  bool *is_near; // [y][segment]
  bool has_near;
};

static void mark_around(struct face *face, int64_t segment) {
  const struct fdtd_layout *layout = face->layout;
  const int64_t across = fdtd_first_segment(layout, 1, 0), x = segment % across,
                y = segment / across % layout->size[1];
  for (int64_t j = fw_max(y - REACH, 0); j <= fw_min(y + REACH, layout->size[1] - 1); j++)
    for (int64_t i = fw_max(x - 1, 0); i <= fw_min(x + 1, across - 1); i++)
      face->is_near[j * across + i] = true;
  face->has_near = true;
}

// From the planes that both ranks hold, so that they agree.
static void mark_near(struct fw_arena *arena, const struct fdtd_engine *engine,
                      const struct fdtd_medium *medium, struct face *face) {
  const int64_t start = fdtd_first_segment(face->layout, 0, face->z - FDTD_GHOSTS),
                end = fdtd_first_segment(face->layout, 0, face->z + FDTD_GHOSTS);
  face->is_near = FW_NEW(arena, bool, fdtd_first_segment(face->layout, 0, 1));
  for (int64_t segment = start; segment < end; segment++)
    if (medium->nodes.of_segment[segment])
      mark_around(face, segment);
  for (int64_t i = 0; i < medium->filling_count && !engine->runs_errands; i++)
    if (medium->fillings[i].segment >= start && medium->fillings[i].segment < end)
      mark_around(face, medium->fillings[i].segment);
}

// What goes one way: out of this rank, or into it.
struct traffic {
  const struct fdtd_grid *grid;
  struct fw_arena *arena;
  struct fw_halo_piece *planes, *parcels;
  struct fdtd_span *spans;
  int64_t plane_count, parcel_count, span_count;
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

// The components before `first_component` are sent throughout.
static void add_part_of_plane(struct traffic *traffic, const struct face *face, int z, int first_component) {
  const struct fdtd_layout *layout = face->layout;
  const int across = layout->pitch / layout->segment;
  for (int y = 0; y < layout->size[1]; y++) {
    const bool *is_near = face->is_near + (int64_t)y * across;
    add_spans(traffic, fdtd_offset(layout, 0, 0, y, z), (int64_t)first_component * layout->pitch);
    for (int first = 0, end = 0; first < across; first = ++end) {
      while (end < across && is_near[end])
        end++;
      add_cells(traffic, (int[3]){first * layout->segment, y, z}, end * layout->segment, first_component);
    }
  }
}

static struct fw_halo_piece piece_of(const struct traffic *traffic, int peer, int tag, int64_t start,
                                     int64_t length) {
  const size_t bytes = traffic->grid->real_bytes;
  return (struct fw_halo_piece){
      .peer = peer, .tag = tag, .offset = (size_t)start * bytes, .bytes = (size_t)length * bytes};
}

// What lies on one side of a face.
static void add_side(struct traffic *traffic, const struct face *face, bool is_above) {
  const struct fdtd_layout *layout = face->layout;
  const struct fdtd_layer *layer = &layout->layers[2];
  const int whole = is_above ? 1 : 2, first = is_above ? face->z : face->z - whole;
  const int64_t starts[2] = {first * layout->plane, fdtd_psi_offset(layout, 2, 0, 0, first)};
  const int64_t lengths[2] = {whole * layout->plane, (fdtd_layer_cells_below(layer, first + whole) -
                                                      fdtd_layer_cells_below(layer, first)) *
                                                         layer->stride[2]};
  for (int i = 0; i < 2 * layout->parts; i++)
    *FW_APPEND(traffic->arena, traffic->planes, traffic->plane_count) =
        piece_of(traffic, face->peer, 4 * is_above + i, i / 2 * layout->part + starts[i % 2], lengths[i % 2]);
  const int64_t before = *traffic->packed;
  for (int depth = whole; depth < FDTD_GHOSTS; depth++)
    add_part_of_plane(traffic, face, is_above ? face->z + depth : face->z - 1 - depth, depth == 1 ? 2 : 0);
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
                               bool goes_round, struct fdtd_exchange *exchange) {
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
    struct face face = {layout, side ? layout->own_end[2] : layout->own_first[2], peer};
    mark_near(&arena, engine, medium, &face);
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
  FW_TRY(fw_halo_create(engine->device, &planes, &exchange->planes));
  return fw_halo_create(engine->device, &parcels, &exchange->parcels);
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
