#include "nbody/body_file.h"

#include "core/checksum.h"
#include "core/ranks.h"
#include "io/files.h"
#include "io/hdf5_file.h"
#include "io/table.h"
#include "nbody/parameters.h"

#include <string.h>

enum { FIELDS = 7, VX = 4 };
enum { MOST_BODIES_A_BYTE = 32 }; // of a file, however well it is compressed

static const struct {
  const char *name, *spellings;
} fields[FIELDS] = {
    {"mass", "m mass masses"}, {"x", "x rx pos_x"},    {"y", "y ry pos_y"},    {"z", "z rz pos_z"},
    {"vx", "vx v_x vel_x"},    {"vy", "vy v_y vel_y"}, {"vz", "vz v_z vel_z"},
};

struct reading {
  struct fw_arena *arena, *lasting;
  const char *path;
  struct nbody_file *file;
};

static double *field_of(struct nbody_body *body, int field) {
  return field == 0 ? &body->mass : field < VX ? &body->position[field - 1] : &body->velocity[field - VX];
}

static fw_status make_room(const struct reading *reading, int64_t count) {
  if (count < 1 || count > NBODY_MOST_BODIES)
    return fw_refuse("%s has %ld bodies; it takes from 1 to %d", reading->path, count, NBODY_MOST_BODIES);
  reading->file->count = count;
  reading->file->bodies = FW_NEW(reading->arena, struct nbody_body, count);
  return FW_OK;
}

// Names or whole numbers, but not one positive number throughout, which may as well be the mass.
static bool starts_with_ids(const struct fw_table *table) {
  double first = 0, value = 0;
  bool could_be_mass = true;
  for (int64_t row = 0; row < table->rows; row++) {
    if (fw_table_number(table, row, 0, &value) != FW_OK)
      return true;
    if (value != floor(value))
      return false;
    first = row ? first : value;
    could_be_mass &= value > 0 && value == first;
  }
  return !could_be_mass || table->rows == 1;
}

static fw_status find_columns(struct fw_arena *arena, const struct fw_table *table, int columns[FIELDS]) {
  const int offset = table->columns - FIELDS;
  int missing = -1;
  bool is_in_order = true;
  for (int field = FIELDS - 1; field >= 0; field--) {
    FW_TRY(fw_table_find(table, fields[field].spellings, &columns[field]));
    missing = columns[field] < 0 ? field : missing;
    is_in_order &= columns[field] < 0 || columns[field] == offset + field;
  }
  if (missing < 0)
    return FW_OK;
  if (table->names && (!table->names_are_comment || !is_in_order))
    return fw_refuse("%s:%ld: no column is named %s; the header has %s, and needs m, x, y, z, vx, vy and vz",
                     table->path, table->header_line, fields[missing].name, fw_table_names(arena, table));
  if (offset != 0 && !(offset == 1 && starts_with_ids(table)))
    return fw_refuse("%s:%ld: %d columns and no header; give m x y z vx vy vz, after an id if you like, or "
                     "name the columns in a first line",
                     table->path, table->lines[0], table->columns);
  for (int field = 0; field < FIELDS; field++)
    columns[field] = offset + field;
  return FW_OK;
}

static bool is_in(const struct fw_table *table, int column, const char *unit) {
  const struct fw_span name = table->names[column];
  const char *found = memmem(name.start, name.length, unit, strlen(unit));
  return found && found > name.start && strchr("[(", found[-1]);
}

struct taking {
  const int *columns;
  struct nbody_file *file;
};

static fw_status take_row(void *context, const struct fw_table *table, int64_t row) {
  const struct taking *taking = context;
  taking->file->lines[row] = (int32_t)table->lines[row];
  for (int field = 0; field < FIELDS; field++)
    FW_TRY(fw_table_number(table, row, taking->columns[field], field_of(&taking->file->bodies[row], field)));
  return FW_OK;
}

static fw_status read_table(const struct reading *reading) {
  FW_LOCAL_ARENA(scratch);
  char *text = NULL;
  struct fw_table table;
  int columns[FIELDS];
  FW_TRY(fw_read_text(&scratch, reading->path, FW_MOST_TABLE_BYTES, &text));
  FW_TRY(fw_table_read(&scratch, text, reading->path, &table));
  FW_TRY(find_columns(&scratch, &table, columns));
  FW_TRY(make_room(reading, table.rows));
  struct nbody_file *file = reading->file;
  file->lines = FW_NEW(reading->lasting, int32_t, table.rows);
  FW_TRY(fw_table_take_rows(&table, take_row, &(struct taking){columns, file}));
  // As McLuster writes them.
  if (table.names && is_in(&table, columns[0], "Msun") && is_in(&table, columns[1], "pc") &&
      is_in(&table, columns[VX], "km/s")) {
    file->units = "pc_msun_kms";
    file->G = NBODY_G_PC_MSUN_KMS;
  }
  return FW_OK;
}

static fw_status read_fields(const struct reading *reading, struct fw_h5 *h5, const char *dataset, int first,
                             int width) {
  FW_LOCAL_ARENA(scratch);
  struct fw_box box = {0};
  int axes = 0;
  FW_TRY(fw_h5_shape(h5, dataset, &axes, box.count));
  const int64_t count = reading->file->count;
  if (axes != (width > 1 ? 2 : 1) || box.count[0] != count || (width > 1 && box.count[1] != width))
    return fw_refuse("%s in %s is not %ld by %d", dataset, reading->path, count, width);
  double *values = FW_NEW(&scratch, double, count *width);
  FW_TRY(fw_h5_read(h5, dataset, FW_FLOAT64, &box, values));
  for (int64_t i = 0; i < count * width; i++) {
    if (!isfinite(values[i]))
      return fw_refuse("%s in %s is not finite for body %ld", dataset, reading->path, i / width + 1);
    *field_of(&reading->file->bodies[i / width], first + (int)(i % width)) = values[i];
  }
  return FW_OK;
}

// Unwritten values read as one filler. A file that is too small for its bodies may yet link to others.
static fw_status refuse_unwritten(const struct reading *reading, struct fw_h5 *h5, const char *positions,
                                  int64_t count) {
  if (count <= MOST_BODIES_A_BYTE * fw_file_bytes(reading->path))
    return FW_OK;
  double last[2][3] = {0};
  FW_TRY(fw_h5_read(h5, positions, FW_FLOAT64, &(struct fw_box){{count - 2}, {2, 3}}, last));
  if (nbody_distance(last[0], last[1]) > 0)
    return FW_OK;
  return fw_refuse("%s is too small for the %ld bodies of %s; their values were never written", reading->path,
                   count, positions);
}

static fw_status read_datasets(const struct reading *reading, struct fw_h5 *h5) {
  static const struct layout {
    const char *mass, *position, *velocity, *attributes;
  } snapshot = {"/PartType1/Masses", "/PartType1/Coordinates", "/PartType1/Velocities", "/Run"},
    results = {"/bodies/mass", "/bodies/position", "/bodies/velocity", "/bodies"};
  const struct layout *layout = fw_h5_has(h5, results.mass) ? &results : &snapshot;
  if (!fw_h5_has(h5, layout->mass))
    return fw_refuse("%s has neither %s, as a snapshot does, nor %s", reading->path, snapshot.mass,
                     results.mass);
  for (int type = 0; type < 6; type++)
    if (type != 1 && fw_h5_has(h5, fw_format(reading->lasting, "/PartType%d/Coordinates", type)))
      return fw_refuse("%s also has bodies in /PartType%d; put them all in /PartType1", reading->path, type);
  double files = 1;
  if (fw_h5_read_value(h5, "/Header", "NumFilesPerSnapshot", FW_FLOAT64, &files) == FW_OK && files > 1)
    return fw_refuse("%s is one of the %g files of its snapshot; join them into one", reading->path, files);
  int64_t shape[FW_MOST_AXES] = {0};
  FW_TRY(fw_h5_shape(h5, layout->mass, &(int){0}, shape));
  FW_TRY(refuse_unwritten(reading, h5, layout->position, shape[0]));
  FW_TRY(make_room(reading, shape[0]));
  FW_TRY(read_fields(reading, h5, layout->mass, 0, 1));
  FW_TRY(read_fields(reading, h5, layout->position, 1, 3));
  FW_TRY(read_fields(reading, h5, layout->velocity, VX, 3));
  // Only our own files have these.
  char *units = NULL;
  if (fw_h5_read_value(h5, layout->attributes, "G", FW_FLOAT64, &reading->file->G) == FW_OK &&
      fw_h5_read_text(h5, layout->attributes, "unit_system", reading->lasting, &units) == FW_OK)
    reading->file->units = units;
  return FW_OK;
}

static fw_status read_hdf5(const struct reading *reading) {
  struct fw_h5 h5;
  FW_TRY(fw_h5_open(&h5, reading->path));
  const fw_status status = read_datasets(reading, &h5);
  FW_TRY(fw_h5_close(&h5));
  return status;
}

static const char *place_of(const struct reading *reading, int64_t body) {
  const int32_t *lines = reading->file->lines;
  return lines ? fw_format(reading->lasting, "%s:%d", reading->path, lines[body])
               : fw_format(reading->lasting, "%s, body %ld", reading->path, body + 1);
}

static uint64_t hash_of(const double position[3]) {
  const double unsigned_zeros[3] = {position[0] + 0.0, position[1] + 0.0, position[2] + 0.0};
  return fw_checksum(unsigned_zeros, sizeof(double), 0, 3);
}

// The masses go into a hash table, in which every body then looks for its own place.
static fw_status refuse_coincidence(const struct reading *reading) {
  FW_LOCAL_ARENA(scratch);
  const struct nbody_file *file = reading->file;
  const uint64_t masses = (uint64_t)nbody_count_masses(file->bodies, file->count);
  uint64_t size = 4096; // so that test particles nearly always find an empty slot
  while (size < 2 * masses)
    size *= 2;
  int32_t *slots = FW_NEW(&scratch, int32_t, size); // 1 + a body, or 0
  for (int64_t turn = 0; turn < 2 * file->count; turn++) {
    const bool takes_masses = turn < file->count;
    const int64_t body = takes_masses ? turn : turn - file->count;
    if (takes_masses != (file->bodies[body].mass > 0))
      continue;
    const double *p = file->bodies[body].position;
    uint64_t slot = hash_of(p) & (size - 1);
    for (; slots[slot]; slot = (slot + 1) & (size - 1)) {
      const double *q = file->bodies[slots[slot] - 1].position;
      if (p[0] == q[0] && p[1] == q[1] && p[2] == q[2])
        return fw_refuse(
            "%s: this body is in the same place as %s %d, where the force is infinite; move one, "
            "or set softening",
            place_of(reading, body), file->lines ? "that on line" : "body",
            file->lines ? file->lines[slots[slot] - 1] : slots[slot]);
    }
    slots[slot] = takes_masses ? (int32_t)body + 1 : 0;
  }
  return FW_OK;
}

static fw_status read_and_check(const struct reading *reading, const char *place, bool may_coincide) {
  const struct nbody_file *file = reading->file;
  if ((fw_is_hdf5(reading->path) ? read_hdf5(reading) : read_table(reading)) != FW_OK)
    return strncmp(fw_message(), reading->path, strlen(reading->path)) == 0
               ? FW_BAD_INPUT
               : fw_refuse("%s: %s", place, fw_message());
  bool has_mass = false;
  for (int64_t i = 0; i < file->count; i++) {
    if (file->bodies[i].mass < 0)
      return fw_refuse("%s: the mass %g is negative; a test particle has 0", place_of(reading, i),
                       file->bodies[i].mass);
    has_mass |= file->bodies[i].mass > 0;
  }
  if (!has_mass)
    return fw_refuse("%s: every mass is 0, so nothing would attract", reading->path);
  return may_coincide ? FW_OK : refuse_coincidence(reading);
}

fw_status nbody_read_file(struct fw_arena *arena, struct fw_inputs *inputs, const char *path,
                          const char *place, bool may_coincide, struct nbody_file *file) {
  *file = (struct nbody_file){0};
  FW_TRY(
      FW_ON_RANK_0(read_and_check(&(struct reading){arena, inputs->arena, path, file}, place, may_coincide)));
  struct {
    int64_t count;
    double G;
    char units[32];
  } facts = {file->count, file->G};
  snprintf(facts.units, sizeof facts.units, "%s", file->units ? file->units : "");
  FW_TRY(fw_broadcast(&facts, sizeof facts));
  file->count = facts.count;
  file->G = facts.G;
  file->units = *facts.units ? fw_format(inputs->arena, "%s", facts.units) : NULL;
  if (!file->bodies)
    file->bodies = FW_NEW(arena, struct nbody_body, file->count);
  FW_TRY(fw_broadcast(file->bodies, (size_t)file->count * sizeof *file->bodies));
  fw_remember_input(inputs, path, fw_checksum(file->bodies, sizeof(double), 0, FIELDS * file->count));
  return FW_OK;
}
