#include "lens/chain.h"

#include "io/table.h"

#include <string.h>

enum { WALKERS = 10, MOST_COLUMNS = 10000 };

struct row {
  struct fw_span text;
  int64_t line;
};

// Lenstool writes its ten walkers in turn, so an even stride could follow just one of them.
int64_t lens_chain_row(int64_t rows, int64_t samples, int64_t sample) {
  const int64_t even = sample * rows / samples;
  return even >= rows - rows % WALKERS ? even : even - even % WALKERS + sample % WALKERS;
}

static fw_status add_column(struct fw_arena *arena, struct fw_span name, int64_t line,
                            struct lens_model *model, struct lens_chain *chain) {
  const char *place = fw_format(arena, "%s:%ld", chain->path, line);
  if (chain->column_count == MOST_COLUMNS)
    return fw_refuse("%s: more than %d columns", place, MOST_COLUMNS);
  struct lens_chain_column *column = FW_APPEND(arena, chain->columns, chain->column_count);
  FW_TRY(lens_chain_read_column(name, place, model, column));
  for (const struct lens_chain_column *other = chain->columns; other < column; other++)
    if (lens_chain_columns_clash(column, other))
      return fw_refuse("%s: the column '%.*s' repeats '%.*s'", place, FW_SPAN_ARGS(name),
                       FW_SPAN_ARGS(other->name));
  enum lens_law law = LENS_LAWS;
  if (lens_chain_is_law(column, &law))
    model->potfiles[column->target].warnings[law] = NULL;
  return FW_OK;
}

static int64_t count_words(struct fw_span text) {
  int64_t count = 0;
  while (fw_next_word(&text).length)
    count++;
  return count;
}

static fw_status read_row(const struct lens_chain *chain, struct row row, double *values) {
  if (count_words(row.text) != chain->column_count)
    return fw_refuse("%s:%ld: this row has %ld values, but the header names %ld columns", chain->path,
                     row.line, count_words(row.text), chain->column_count);
  for (int64_t column = 0; column < chain->column_count; column++) {
    const struct fw_span word = fw_next_word(&row.text);
    if (!fw_parse_number(word, &values[column]))
      return fw_refuse("%s:%ld: '%.*s' in the column '%.*s' is not a finite number", chain->path, row.line,
                       FW_SPAN_ARGS(word), FW_SPAN_ARGS(chain->columns[column].name));
  }
  return FW_OK;
}

static fw_status read_lines(struct fw_arena *arena, struct fw_arena *scratch, const char *text,
                            struct lens_model *model, struct lens_chain *chain, struct row **rows) {
  for (struct fw_lines lines = {.rest = text}; fw_next_line(&lines);) {
    const struct fw_span line = fw_trim(lines.line);
    if (fw_span_starts(line, "#") && chain->rows == 0)
      FW_TRY(add_column(arena, fw_trim((struct fw_span){line.start + 1, line.length - 1}), lines.number,
                        model, chain));
    else if (line.length && !fw_span_starts(line, "#"))
      *FW_APPEND(scratch, *rows, chain->rows) = (struct row){line, lines.number};
  }
  if (chain->column_count == 0)
    return fw_refuse("%s:1: a chain starts with a `#` line for each column, and this one has none",
                     chain->path);
  if (*rows && count_words((*rows)[chain->rows - 1].text) < chain->column_count)
    fw_warn("%s:%ld: the last row is short, as after an interrupted fit, and is left out", chain->path,
            (*rows)[--chain->rows].line);
  return chain->rows ? FW_OK : fw_refuse("%s: the chain has no rows", chain->path);
}

static fw_status check_sample(const struct lens_chain *chain, const struct lens_model *model,
                              int64_t sample) {
  FW_LOCAL_ARENA(arena);
  const struct lens_model varied = lens_chain_model(&arena, chain, model, sample);
  for (int64_t i = 0; i < varied.halo_count; i++)
    if (lens_check_halo(&varied.halos[i], NULL) != FW_OK)
      return fw_refuse("%s:%ld: this row gives no valid model: %s", chain->path, chain->lines[sample],
                       fw_message());
  return FW_OK;
}

// Nothing else in a chain tells whether it belongs to this model.
static fw_status compare_fitted_halos(const struct lens_chain *chain, const struct lens_model *model) {
  FW_LOCAL_ARENA(arena);
  bool *is_varied = FW_NEW(&arena, bool, model->halo_count);
  double varied = 0;
  for (const struct lens_chain_column *column = chain->columns; column < chain->columns + chain->column_count;
       column++) {
    enum lens_law law = LENS_LAWS;
    if (column->parameter && !lens_chain_is_law(column, &law) && !is_varied[column->target]) {
      is_varied[column->target] = true;
      varied++;
    }
  }
  double fitted = varied;
  FW_TRY(lens_par_number(&model->grid, "nlens_opt", &fitted));
  if (fitted != varied)
    fw_warn("%s: nlens_opt is %g, but %s varies %g halos; is this the model that it was fitted with?",
            lens_par_place(&model->grid, "nlens_opt"), fitted, chain->path, varied);
  return FW_OK;
}

fw_status lens_read_chain(struct fw_inputs *inputs, const char *path, const char *place, int64_t count,
                          struct lens_model *model, struct lens_chain *chain) {
  FW_LOCAL_ARENA(scratch);
  char *text = NULL;
  struct row *rows = NULL;
  *chain = (struct lens_chain){.path = path};
  FW_TRY(fw_read_input(inputs, path, place, FW_MOST_TABLE_BYTES, &text));
  FW_TRY(read_lines(inputs->arena, &scratch, text, model, chain, &rows));
  chain->samples = count > 0 && count < chain->rows ? count : chain->rows;
  if (chain->samples > LENS_MOST_SAMPLES)
    return fw_refuse("%s: %s has %ld rows; choose up to %d with samples.count", place, path, chain->rows,
                     LENS_MOST_SAMPLES);
  chain->values = FW_NEW(inputs->arena, double, chain->samples * chain->column_count);
  chain->lines = FW_NEW(inputs->arena, int64_t, chain->samples);
  for (int64_t row = 0; rows && row < chain->rows; row++)
    FW_TRY(read_row(chain, rows[row], chain->values)); // those that are not chosen must be sound too
  for (int64_t sample = 0; rows && sample < chain->samples; sample++) {
    const struct row row = rows[lens_chain_row(chain->rows, chain->samples, sample)];
    chain->lines[sample] = row.line;
    FW_TRY(read_row(chain, row, chain->values + sample * chain->column_count));
    FW_TRY(check_sample(chain, model, sample));
  }
  return compare_fitted_halos(chain, model);
}

struct lens_model lens_chain_model(struct fw_arena *arena, const struct lens_chain *chain,
                                   const struct lens_model *model, int64_t sample) {
  struct lens_model varied = *model;
  varied.halos = FW_NEW(arena, struct lens_halo, model->halo_count);
  varied.potfiles = FW_NEW(arena, struct lens_potfile, model->potfile_count);
  memcpy(varied.halos, model->halos, (size_t)model->halo_count * sizeof *model->halos);
  for (int64_t i = 0; i < model->potfile_count; i++)
    varied.potfiles[i] = model->potfiles[i];
  for (int64_t column = 0; column < chain->column_count; column++)
    lens_chain_apply(&chain->columns[column], chain->values[sample * chain->column_count + column], &varied);
  for (struct lens_halo *halo = varied.halos; halo < varied.halos + varied.halo_count; halo++) {
    if (halo->potfile)
      lens_scale_galaxy(&varied.potfiles[halo->potfile - 1], halo);
    lens_derive_nfw(&model->setting.cosmology, halo);
  }
  return varied;
}
