#include "lens/catalog.h"

#include "core/counts.h"
#include "io/contents.h"
#include "io/table.h"

#include <math.h>
#include <string.h>

enum role { ID, RA, DEC, X, Y, Z, ROLES };

static const struct {
  const char *key, *names;
} roles[ROLES] = {{"id", "id"},
                  {"ra", "ra ra_deg raj2000 alpha_j2000"},
                  {"dec", "dec dec_deg dej2000 decj2000 delta_j2000"},
                  {"x", "x"},
                  {"y", "y"},
                  {"z", "z redshift"}};

// A column that looks like a redshift must not be passed over in silence for the common one.
static fw_status refuse_unused_redshift(const struct fw_table *table, const char *key) {
  int column = -1;
  static const char *const likely[] = {"z_spec zspec", "z_phot zphot", "z_best zbest",
                                       "zs z_s z_source zsource"};
  for (int i = 0; i < FW_COUNT_OF(likely) && column < 0; i++)
    FW_TRY(fw_table_find(table, likely[i], &column));
  if (column < 0)
    return FW_OK;
  const struct fw_span name = table->names[column];
  return fw_refuse(
      "%s:%ld: no column is called z, but there is '%.*s'; say which to use with %s.columns.z=%.*s, or with "
      "none for source_redshift",
      table->path, table->header_line, FW_SPAN_ARGS(name), key, FW_SPAN_ARGS(name));
}

// Two columns without names are x and y, unless they could be the cluster's place on the sky, or a remark
// says so.
static fw_status refuse_likely_degrees(const struct fw_table *table, const char *text,
                                       const struct lens_reference *reference) {
  FW_LOCAL_ARENA(arena);
  const char *remarks = fw_format(&arena, "%.*s", (int)fw_min(table->cells[0].start - text, 100000), text);
  double first = 0, second = 0;
  FW_TRY(fw_table_number(table, 0, 0, &first));
  FW_TRY(fw_table_number(table, 0, 1, &second));
  const bool is_near = reference->is_set &&
                       fabs(remainder(first - reference->ra, 360)) * cos(second * M_PI / 180) < 1 &&
                       fabs(second - reference->dec) < 1;
  if (is_near || strcasestr(remarks, "dec") || strcasestr(remarks, "deg") || strcasestr(remarks, "j2000"))
    return fw_refuse(
        "%s:%ld: these could be degrees or arcsec; put the line `ra dec`, or `x y`, above this one",
        table->path, table->lines[0]);
  return FW_OK;
}

static fw_status find_columns(struct fw_arena *arena, const struct fw_table *table,
                              const struct fw_node *section, int columns[ROLES]) {
  const struct fw_node *chosen = fw_find(section, "columns");
  const bool wants_sky = fw_find(chosen, "ra") || fw_find(chosen, "dec");
  const bool wants_frame = !wants_sky && (fw_find(chosen, "x") || fw_find(chosen, "y"));
  for (int role = 0; role < ROLES; role++) {
    const struct fw_node *name = fw_find(chosen, roles[role].key);
    const bool is_needed = name                        ? name->word < 0
                           : role == RA || role == DEC ? wants_sky
                                                       : (role == X || role == Y) && wants_frame;
    columns[role] = -1;
    if (!name || name->word < 0)
      FW_TRY(fw_table_find(table, name ? name->text : roles[role].names, &columns[role]));
    if (is_needed && columns[role] < 0)
      return fw_refuse("%s: %s has no column '%s'; it has %s", fw_place(chosen, roles[role].key), table->path,
                       name ? name->text : roles[role].key, fw_table_names(arena, table));
  }
  if (columns[Z] < 0 && !fw_find(chosen, "z"))
    FW_TRY(refuse_unused_redshift(table, section->name));
  if (!wants_frame && (columns[RA] < 0) != (columns[DEC] < 0))
    return fw_refuse("%s:%ld: there is a column for only one of ra and dec; name the other in %s.columns",
                     table->path, table->header_line, section->name);
  if (wants_frame)
    columns[RA] = columns[DEC] = -1;
  if (columns[RA] < 0 && (columns[X] < 0 || columns[Y] < 0) &&
      (table->columns != 2 || (table->names && !table->names_are_comment)))
    return fw_refuse(
        "%s:%ld: the header must name `ra` and `dec`, or `x` and `y` (only a table of x and y alone needs "
        "none); this one has %s",
        table->path, table->names ? table->header_line : table->lines[0], fw_table_names(arena, table));
  return FW_OK;
}

static fw_status read_position(const struct fw_table *table, const int columns[ROLES],
                               const struct lens_reference *reference, int64_t row,
                               struct lens_catalog *catalog) {
  if (!catalog->ra) {
    FW_TRY(fw_table_number(table, row, columns[X], &catalog->x[row]));
    FW_TRY(fw_table_number(table, row, columns[Y], &catalog->y[row]));
    if (fmax(fabs(catalog->x[row]), fabs(catalog->y[row])) > 1e7)
      return fw_refuse("%s:%ld: this position is more than 1e7 arcsec from the origin", table->path,
                       table->lines[row]);
    return FW_OK;
  }
  FW_TRY(fw_table_number(table, row, columns[RA], &catalog->ra[row]));
  FW_TRY(fw_table_number(table, row, columns[DEC], &catalog->dec[row]));
  if (fabs(catalog->dec[row]) > 90 || fabs(catalog->ra[row]) > 360)
    return fw_refuse("%s:%ld: (%g, %g) is not a position in degrees", table->path, table->lines[row],
                     catalog->ra[row], catalog->dec[row]);
  lens_sky_to_frame(reference, catalog->ra[row], catalog->dec[row], &catalog->x[row], &catalog->y[row]);
  return FW_OK;
}

struct reading {
  const int *columns;
  const struct lens_reference *reference;
  double z_source;
  struct lens_catalog *catalog;
};

static fw_status take_row(void *context, const struct fw_table *table, int64_t row) {
  const struct reading *reading = context;
  struct lens_catalog *catalog = reading->catalog;
  FW_TRY(read_position(table, reading->columns, reading->reference, row, catalog));
  catalog->z[row] = catalog->has_redshifts ? (double)NAN : reading->z_source;
  if (catalog->has_redshifts && !fw_table_is_missing(table, row, reading->columns[Z]))
    FW_TRY(fw_table_number(table, row, reading->columns[Z], &catalog->z[row]));
  return FW_OK;
}

fw_status lens_read_catalog(struct fw_inputs *inputs, const struct fw_node *section,
                            const struct lens_model *model, double z_source, struct lens_catalog *catalog) {
  FW_LOCAL_ARENA(scratch);
  struct fw_arena *arena = inputs->arena;
  const char *path = fw_text(section, "file");
  char *text = NULL;
  struct fw_table table;
  int columns[ROLES];
  FW_TRY(fw_read_input(inputs, path, fw_place(section, "file"), FW_MOST_TABLE_BYTES, &text));
  FW_TRY(fw_table_read(&scratch, text, path, &table));
  FW_TRY(find_columns(&scratch, &table, section, columns));
  const bool on_sky = columns[RA] >= 0;
  if (!on_sky && (columns[X] < 0 || columns[Y] < 0)) {
    FW_TRY(refuse_likely_degrees(&table, text, &model->setting.reference));
    columns[X] = 0;
    columns[Y] = 1;
  }
  if (on_sky && !model->setting.reference.is_set)
    return fw_refuse("%s:%ld: positions are in RA and Dec, but %s has no `reference` line in runmode", path,
                     table.header_line, model->path);
  *catalog =
      (struct lens_catalog){.path = path,
                            .count = table.rows,
                            .x = FW_NEW(arena, double, table.rows),
                            .y = FW_NEW(arena, double, table.rows),
                            .ra = on_sky ? FW_NEW(arena, double, table.rows) : NULL,
                            .dec = on_sky ? FW_NEW(arena, double, table.rows) : NULL,
                            .z = FW_NEW(arena, double, table.rows),
                            .ids = columns[ID] >= 0 ? fw_table_texts(arena, &table, columns[ID]) : NULL,
                            .has_redshifts = columns[Z] >= 0};
  return fw_table_take_rows(&table, take_row,
                            &(struct reading){columns, &model->setting.reference, z_source, catalog});
}

void lens_catalog_describe(const struct lens_catalog *catalog, const char *group,
                           struct fw_contents *results) {
  const struct fw_array columns[] = {
      {"id", "1", "as given", FW_STRING, .data = catalog->ids},
      {"ra", "deg", "right ascension, as given", FW_FLOAT64, .data = catalog->ra},
      {"dec", "deg", "declination, as given", FW_FLOAT64, .data = catalog->dec},
      {"x", "arcsec", "to the west of the reference point", FW_FLOAT64, .data = catalog->x},
      {"y", "arcsec", "to the north of the reference point", FW_FLOAT64, .data = catalog->y},
      {"z", "1", "source redshift", FW_FLOAT64, .data = catalog->z}};
  for (int i = 0; i < FW_COUNT_OF(columns); i++) {
    struct fw_array column = columns[i];
    column.path = fw_format(results->arena, "%s/%s", group, column.path);
    column.axes = 1;
    column.shape[0] = catalog->count;
    if (column.data)
      fw_add_array(results, column);
  }
}

bool lens_is_redshift(double z) {
  return z >= 0 && (z <= LENS_MOST_REDSHIFT || isinf(z));
}

double lens_row_nearness(const struct lens_model *model, double z) {
  if (!lens_is_redshift(z))
    return NAN;
  return z <= model->nearest->z ? HUGE_VAL : lens_nearness(&model->setting.cosmology, z);
}
