#include "fdtd/medium.h"

#include "core/checksum.h"
#include "fdtd/smoothing.h"

#include <math.h>
#include <string.h>

enum { TILE_SEGMENTS = 2, TILE_ROWS = 8, RECORD_ROOM = 3 * FDTD_LONGEST_SEGMENT };

// A stored index, as the point inside the walls that it stands for.
struct station {
  double position;
  bool is_dead; // on an electric wall, or in a row's padding
  bool is_mirrored;
  bool
      is_isolated; // no off-diagonal term may involve this axis: on a wall, or in its PML, where they diverge
};

// Finds records again by their values.
struct pool {
  struct fdtd_records *records;
  int32_t *table;
  int64_t table_size;
};

struct builder {
  struct fw_arena *arena;
  const struct fdtd_scene *scene;
  const struct fdtd_layout *layout;
  struct fdtd_medium *medium;
  struct station *stations[3][2];
  struct pool coefficients[2], nodes, weights;
  int32_t (*uniform)[2]; // each material's record for each field
  int32_t ones;          // the weights of a material that fills its segment
  int fields;
};

static uint64_t hash_of(const double *values, int length) {
  return fw_checksum(values, sizeof *values, 0, length);
}

static int32_t *table_entry(const struct pool *pool, const double *values, int length, uint64_t hash) {
  for (uint64_t at = hash;; at++) {
    int32_t *entry = &pool->table[at & (uint64_t)(pool->table_size - 1)];
    if (*entry == 0 ||
        memcmp(pool->records->values + (int64_t)(*entry - 1) * length, values, length * sizeof *values) == 0)
      return entry;
  }
}

static int32_t intern_alone(struct builder *builder, struct pool *pool, const double *values, uint64_t hash) {
  const int length = 3 * builder->layout->segment;
  struct fdtd_records *records = pool->records;
  if (2 * records->count >= pool->table_size) {
    pool->table_size = fw_max(4 * pool->table_size, 1024);
    pool->table = FW_NEW(builder->arena, int32_t, pool->table_size);
    for (int64_t i = 0; i < records->count; i++) {
      const double *known = records->values + i * length;
      *table_entry(pool, known, length, hash_of(known, length)) = (int32_t)i + 1;
    }
  }
  int32_t *entry = table_entry(pool, values, length, hash);
  if (*entry == 0) {
    records->values = fw_grow(builder->arena, records->values, records->count, length * sizeof *values);
    memcpy(records->values + records->count++ * length, values, length * sizeof *values);
    *entry = (int32_t)records->count;
  }
  return *entry - 1;
}

static int32_t intern(struct builder *builder, struct pool *pool, const double *values) {
  const uint64_t hash = hash_of(values, 3 * builder->layout->segment);
  int32_t record = 0;
#pragma omp critical(fdtd_medium)
  record = intern_alone(builder, pool, values, hash);
  return record;
}

static void start_pool(struct builder *builder, struct pool *pool, struct fdtd_records *records,
                       bool is_indexed) {
  pool->records = records;
  if (is_indexed)
    records->of_segment = FW_NEW(builder->arena, int32_t, fdtd_segment_count(builder->layout));
  intern(builder, pool, (double[RECORD_ROOM]){0});
}

static struct station *list_stations(struct fw_arena *arena, const struct fdtd_grid *grid, int axis,
                                     bool is_half) {
  const int count = axis == 0 ? grid->layout.pitch : grid->layout.size[axis];
  struct station *stations = FW_NEW(arena, struct station, count);
  for (int i = 0; i < count; i++) {
    const int index = grid->origin[axis] + (int)fw_min(i, grid->layout.size[axis] - 1);
    const struct fdtd_image image = fdtd_resolve(grid, 0, axis, index, is_half);
    stations[i] = (struct station){
        fdtd_position(grid, axis, image.index, is_half), image.factor == 0 || i >= grid->layout.size[axis],
        image.is_mirrored,
        !fdtd_is_periodic(grid, axis) &&
            (image.index % grid->cells[axis] == 0 || fdtd_depth(grid, FDTD_PML, axis, image.index) > 0)};
  }
  return stations;
}

// Of the stored cells from `first` on, `count` along each axis or as many as there are.
static struct fdtd_cuboid surroundings(const struct builder *builder, const int first[3],
                                       const int count[3]) {
  double low[3], high[3];
  for (int axis = 0; axis < 3; axis++) {
    const struct station *nodes = builder->stations[axis][0];
    low[axis] = high[axis] = nodes[first[axis]].position;
    for (int i = first[axis] + 1; i < first[axis] + count[axis] && i < builder->layout->size[axis]; i++) {
      low[axis] = nodes[i].position < low[axis] ? nodes[i].position : low[axis];
      high[axis] = nodes[i].position > high[axis] ? nodes[i].position : high[axis];
    }
  }
  return fdtd_surroundings(builder->scene->grid, low, high);
}

// Returns whether the component lives there. H on a wall is left to stay zero by itself.
static bool locate(const struct builder *builder, int component, const int at[3], double position[3]) {
  bool is_dead = false;
  for (int axis = 0; axis < 3; axis++) {
    const struct station *station = &builder->stations[axis][fdtd_is_half(component, axis)][at[axis]];
    position[axis] = station->position;
    is_dead |= station->is_dead;
  }
  return component >= 3 || !is_dead;
}

static double coefficient_of(const struct fdtd_grid *grid, const struct fdtd_local_medium *local) {
  double conductivity = 0;
  for (int i = 0; i < local->share_count; i++)
    conductivity += local->shares[i].weight * local->shares[i].material->conductivity;
  return grid->courant * local->inverse / (1 + local->inverse * conductivity * grid->dt / 2);
}

static void find_node_terms(const struct builder *builder, const struct fdtd_view *view, const int at[3],
                            double *terms, int stride) {
  const struct station *nodes[3];
  double position[3], found[3];
  for (int axis = 0; axis < 3; axis++) {
    nodes[axis] = &builder->stations[axis][0][at[axis]];
    position[axis] = nodes[axis]->position;
    if (nodes[axis]->is_dead)
      return;
  }
  fdtd_off_diagonal_at(builder->scene, view, position, found);
  for (int pair = 0; pair < 3; pair++) {
    const struct station *a = nodes[(pair + 1) % 3], *b = nodes[(pair + 2) % 3];
    if (found[pair] != 0 && !a->is_isolated && !b->is_isolated)
      terms[pair * stride] =
          (a->is_mirrored != b->is_mirrored ? -1 : 1) * found[pair] * builder->layout->courant / 4;
  }
}

// The weights of the materials with currents in one segment.
struct blend {
  const struct fdtd_material *materials[FDTD_MOST_SHARES * RECORD_ROOM];
  double weights[FDTD_MOST_SHARES * RECORD_ROOM][RECORD_ROOM];
  int count;
};

static void add_to_blend(struct blend *blend, const struct fdtd_local_medium *local, int place) {
  for (int share = 0; share < local->share_count; share++) {
    int i = 0;
    while (i < blend->count && blend->materials[i] != local->shares[share].material)
      i++;
    if (i == blend->count) {
      blend->materials[blend->count++] = local->shares[share].material;
      memset(blend->weights[i], 0, sizeof blend->weights[i]);
    }
    blend->weights[i][place] += local->shares[share].weight;
  }
}

// What each thread works with.
struct bench {
  struct fw_arena *arena;
  struct fdtd_view strip, tile, segment, cell;
  struct blend blend;
  struct fdtd_filling *fillings;
  int64_t filling_count;
};

static void add_filling(struct bench *bench, struct fdtd_filling filling) {
  struct fdtd_filling *place = FW_APPEND(bench->arena, bench->fillings, bench->filling_count);
  for (; place > bench->fillings && place[-1].segment == filling.segment &&
         place[-1].material->first_current > filling.material->first_current;
       place--)
    *place = place[-1];
  *place = filling;
}

static void fill_cell_by_cell(struct builder *builder, struct bench *bench, const struct fdtd_view *view,
                              const int first[3], int64_t segment) {
  const int length = builder->layout->segment;
  double coefficients[2][RECORD_ROOM] = {0}, terms[RECORD_ROOM] = {0};
  bool has_terms = false;
  bench->blend.count = 0;
  for (int i = 0; i < length; i++) {
    const int at[3] = {first[0] + i, first[1], first[2]};
    const struct fdtd_cuboid box = surroundings(builder, at, (int[3]){1, 1, 1});
    fdtd_narrow_view(view, &box, &bench->cell);
    for (int component = 0; component < 3 * builder->fields; component++) {
      double position[3];
      struct fdtd_local_medium local;
      if (!locate(builder, component, at, position))
        continue;
      fdtd_medium_at(builder->scene, &bench->cell, component, position, &local);
      coefficients[component / 3][component % 3 * length + i] = coefficient_of(builder->scene->grid, &local);
      add_to_blend(&bench->blend, &local, component % 3 * length + i);
    }
    if (builder->scene->smoothing == FDTD_TENSOR && builder->layout->idle != FDTD_EVEN_IDLE &&
        bench->cell.count > 0 && (bench->cell.count > 1 || bench->cell.objects[0]->shape.kind != FDTD_BOX))
      find_node_terms(builder, &bench->cell, at, terms + i, length);
    has_terms |= terms[i] != 0 || terms[length + i] != 0 || terms[2 * length + i] != 0;
  }
  for (int field = 0; field < builder->fields; field++)
    builder->medium->coefficients[field].of_segment[segment] =
        intern(builder, &builder->coefficients[field], coefficients[field]);
  if (has_terms)
    builder->medium->nodes.of_segment[segment] = intern(builder, &builder->nodes, terms);
  for (int i = 0; i < bench->blend.count; i++)
    add_filling(bench, (struct fdtd_filling){segment, bench->blend.materials[i],
                                             intern(builder, &builder->weights, bench->blend.weights[i])});
}

static bool touches_wall(const struct builder *builder, const int first[3]) {
  bool is_dead = builder->stations[1][0][first[1]].is_dead || builder->stations[2][0][first[2]].is_dead;
  for (int i = 0; i < builder->layout->segment; i++)
    is_dead |= builder->stations[0][0][first[0] + i].is_dead;
  return is_dead;
}

static void fill_segment(struct builder *builder, struct bench *bench, const int first[3]) {
  const struct fdtd_layout *layout = builder->layout;
  const int64_t segment = fdtd_first_segment(layout, first[1], first[2]) + first[0] / layout->segment;
  const struct fdtd_view *view = &bench->tile;
  if (view->count > 0) {
    const struct fdtd_cuboid box = surroundings(builder, first, (int[3]){layout->segment, 1, 1});
    fdtd_narrow_view(view, &box, &bench->segment);
    view = &bench->segment;
  }
  if (view->count > 0 || touches_wall(builder, first)) {
    fill_cell_by_cell(builder, bench, view, first, segment);
    return;
  }
  const int32_t *records = builder->uniform[view->base - builder->scene->materials.list];
  for (int field = 0; field < builder->fields; field++)
    builder->medium->coefficients[field].of_segment[segment] = records[field];
  if (view->base->current_count > 0)
    add_filling(bench, (struct fdtd_filling){segment, view->base, builder->ones});
}

static void fill_strip(struct builder *builder, struct bench *bench, int y, int z) {
  const struct fdtd_layout *layout = builder->layout;
  const int width = TILE_SEGMENTS * layout->segment;
  const struct fdtd_cuboid strip =
      surroundings(builder, (int[3]){0, y, z}, (int[3]){layout->size[0], TILE_ROWS, TILE_ROWS});
  fdtd_narrow_view(&builder->scene->all, &strip, &bench->strip);
  for (int x = 0; x < layout->size[0]; x += width) {
    const struct fdtd_cuboid tile =
        surroundings(builder, (int[3]){x, y, z}, (int[3]){width, TILE_ROWS, TILE_ROWS});
    fdtd_narrow_view(&bench->strip, &tile, &bench->tile);
    for (int k = z; k < fw_min(z + TILE_ROWS, layout->size[2]); k++)
      for (int j = y; j < fw_min(y + TILE_ROWS, layout->size[1]); j++)
        for (int i = x; i < fw_min(x + width, layout->size[0]); i += layout->segment)
          fill_segment(builder, bench, (int[3]){i, j, k});
  }
}

static void intern_uniform_records(struct builder *builder) {
  const struct fdtd_scene *scene = builder->scene;
  double values[RECORD_ROOM];
  builder->uniform = fw_allocate(builder->arena, (size_t)scene->materials.count, sizeof *builder->uniform);
  for (int64_t m = 0; m < scene->materials.count; m++)
    for (int field = 0; field < builder->fields; field++) {
      struct fdtd_local_medium local;
      fdtd_medium_at(scene, &(struct fdtd_view){.base = &scene->materials.list[m]}, 3 * field, (double[3]){0},
                     &local);
      for (int i = 0; i < RECORD_ROOM; i++)
        values[i] = coefficient_of(scene->grid, &local);
      builder->uniform[m][field] = intern(builder, &builder->coefficients[field], values);
    }
  for (int i = 0; i < RECORD_ROOM; i++)
    values[i] = 1;
  builder->ones = intern(builder, &builder->weights, values);
}

// Called by all threads. A row's fillings are one thread's, and in order. `starts` has a zero for each row.
static void merge_fillings(const struct builder *builder, const struct bench *bench, int64_t *starts) {
  struct fdtd_medium *medium = builder->medium;
  const int64_t across = fdtd_first_segment(builder->layout, 1, 0);
  for (int64_t i = 0; i < bench->filling_count; i++)
    starts[bench->fillings[i].segment / across]++;
#pragma omp barrier
#pragma omp single
  {
    for (int64_t row = 0; row < fdtd_segment_count(builder->layout) / across; row++) {
      medium->filling_count += starts[row];
      starts[row] = medium->filling_count - starts[row];
    }
    medium->fillings = FW_NEW(builder->arena, struct fdtd_filling, medium->filling_count);
  }
  for (int64_t i = 0; i < bench->filling_count; i++)
    medium->fillings[starts[bench->fillings[i].segment / across]++] = bench->fillings[i];
}

void fdtd_build_medium(struct fw_arena *arena, const struct fdtd_scene *scene, struct fdtd_medium *medium) {
  const struct fdtd_layout *layout = &scene->grid->layout;
  *medium = (struct fdtd_medium){scene->grid};
  struct builder builder = {arena, scene, layout, medium, .fields = 1 + scene->is_magnetic};
  for (int axis = 0; axis < 3; axis++)
    for (int is_half = 0; is_half < 2; is_half++)
      builder.stations[axis][is_half] = list_stations(arena, scene->grid, axis, is_half);
  for (int field = 0; field < builder.fields; field++)
    start_pool(&builder, &builder.coefficients[field], &medium->coefficients[field], true);
  start_pool(&builder, &builder.nodes, &medium->nodes, true);
  start_pool(&builder, &builder.weights, &medium->weights, false);
  intern_uniform_records(&builder);
  FW_LOCAL_ARENA(passing);
  int64_t *starts = FW_NEW(&passing, int64_t, (int64_t)layout->size[1] * layout->size[2]);
#pragma omp parallel
  {
    FW_LOCAL_ARENA(own);
    struct bench *bench = FW_NEW(&own, struct bench, 1);
    bench->arena = &own;
    struct fdtd_view *views[] = {&bench->strip, &bench->tile, &bench->segment, &bench->cell};
    for (int i = 0; i < FW_COUNT_OF(views); i++)
      *views[i] = fdtd_empty_view(&own, scene);
#pragma omp for collapse(2) schedule(dynamic)
    for (int z = 0; z < layout->size[2]; z += TILE_ROWS)
      for (int y = 0; y < layout->size[1]; y += TILE_ROWS)
        fill_strip(&builder, bench, y, z);
    merge_fillings(&builder, bench, starts);
  }
}

double fdtd_record_value(const struct fdtd_layout *layout, const struct fdtd_records *records, int which,
                         const int at[3]) {
  const int64_t record =
      records->of_segment[fdtd_first_segment(layout, at[1], at[2]) + at[0] / layout->segment];
  return records->values[(record * 3 + which) * layout->segment + at[0] % layout->segment];
}

double fdtd_coefficient_at(const struct fdtd_medium *medium, int component, const int at[3]) {
  const struct fdtd_records *records = &medium->coefficients[component / 3];
  return records->of_segment ? fdtd_record_value(&medium->grid->layout, records, component % 3, at)
                             : medium->grid->courant;
}
