// A Lenstool chain, bayes.dat: each row is the model with some values replaced.
#pragma once

#include "lens/model.h"

enum { LENS_MOST_SAMPLES = 100000 };

struct lens_chain_column {
  struct fw_span name;
  const struct lens_chain_parameter *parameter; // of a halo or a potfile; NULL for any other column
  int64_t target;                               // which one, from 0
  struct fw_span image;                         // of "Redshift of 4.3", else empty
};

struct lens_chain {
  const char *path;
  struct lens_chain_column *columns;
  int64_t column_count;
  int64_t rows;    // in the file
  int64_t samples; // that were chosen
  double *values;  // [sample][column]
  int64_t *lines;  // [sample]
};

// Collective. Chooses `count` rows, or all with 0, and refuses any that is no valid model. Potfile laws that
// the chain replaces lose their warnings.
fw_status lens_read_chain(struct fw_inputs *inputs, const char *path, const char *place, int64_t count,
                          struct lens_model *model, struct lens_chain *chain);

// One sample's model, with halos of its own.
struct lens_model lens_chain_model(struct fw_arena *arena, const struct lens_chain *chain,
                                   const struct lens_model *model, int64_t sample);

// The row, from 0, that is sample number `sample` of `samples`.
int64_t lens_chain_row(int64_t rows, int64_t samples, int64_t sample);

// For chain.c: what a header line means; and a column's value put into a model.
fw_status lens_chain_read_column(struct fw_span name, const char *place, const struct lens_model *model,
                                 struct lens_chain_column *column);
void lens_chain_apply(const struct lens_chain_column *column, double value, struct lens_model *model);
bool lens_chain_is_law(const struct lens_chain_column *column, enum lens_law *law);
bool lens_chain_columns_clash(const struct lens_chain_column *column, const struct lens_chain_column *other);
