// The names in a chain's header, and what each replaces.
#include "core/inline.h"
#include "lens/chain.h"

#include <stdlib.h>
#include <string.h>

#define FIELD(name) offsetof(struct lens_halo, name)
#define ELLIPTICAL "1 8 12 81"

struct lens_chain_parameter {
  const char *name;
  size_t field;         // in a halo; for a potfile, its law
  const char *profiles; // that use it; NULL for a potfile's
  bool is_of_potential;
};

static const struct lens_chain_parameter parameters[] = {
    {"x (arcsec)", FIELD(x), "0 1 7 8 9 12 14 81"},
    {"y (arcsec)", FIELD(y), "0 1 7 8 9 12 14 81"},
    {"theta (deg)", FIELD(angle), ELLIPTICAL " 14"},
    {"sigma (km/s)", FIELD(v_disp), ELLIPTICAL " 0"},
    {"emass", FIELD(ellipticity), ELLIPTICAL},
    {"gamma", FIELD(ellipticity), "14"},
    {"epot", FIELD(ellipticity), "1 8 81", true},
    {"rc (arcsec)", FIELD(core), "8 81"},
    {"rcut (arcsec)", FIELD(cut), "81"},
    {"rs (arcsec)", FIELD(core), "12"},
    {"r200 (arcsec)", FIELD(cut), "12"},
    {"c", FIELD(concentration), "12"},
    {"M200 (Msol)", FIELD(mass), "7 12"},
    {"pmass (g/cm2)", FIELD(surface_density), "9"},
    {"sigma (km/s)", LENS_LAW_V_DISP},
    {"rcut (arcsec)", LENS_LAW_CUT},
    {"sigma_slope", LENS_LAW_V_DISP_SLOPE},
    {"rcut_slope", LENS_LAW_CUT_SLOPE},
};

static const struct lens_chain_parameter *find_parameter(struct fw_span name, bool of_potfile) {
  for (const struct lens_chain_parameter *parameter = parameters;
       parameter < parameters + FW_COUNT_OF(parameters); parameter++)
    if (fw_span_is(name, parameter->name) && of_potfile == !parameter->profiles)
      return parameter;
  return NULL;
}

// The whole number after the first `skip` characters, or -1.
static int64_t number_after(struct fw_span word, size_t skip) {
  const size_t digits = word.length - skip;
  return digits > 0 && digits < 10 && strspn(word.start + skip, "0123456789") == digits
             ? strtoll(word.start + skip, NULL, 10)
             : -1;
}

// A number is the halo's position in the file, from 1, whatever its label; only `nid` renames it.
static int64_t find_halo(struct fw_span word, const struct lens_model *model) {
  for (int64_t i = 0; i < model->halo_count; i++) {
    const struct fw_span name = model->halos[i].name;
    if (name.length && name.length == word.length && memcmp(name.start, word.start, word.length) == 0)
      return i;
  }
  return number_after(word, fw_span_starts(word, "O")) - 1;
}

static fw_status refuse_column(const struct lens_chain_column *column, const char *place, const char *cause) {
  return fw_refuse("%s: the column '%.*s' %s", place, FW_SPAN_ARGS(column->name), cause);
}

static fw_status check_halo_column(const struct lens_chain_column *column, const char *place,
                                   const struct lens_model *model) {
  FW_LOCAL_ARENA(arena);
  if (column->target < 0 || column->target >= model->halo_count)
    return refuse_column(column, place,
                         fw_format(&arena, "is for a halo that %s does not have", model->path));
  const struct lens_halo *halo = &model->halos[column->target];
  if (halo->potfile)
    return refuse_column(
        column, place,
        fw_format(&arena, "is for a potfile's galaxy (%s); use the .par file that was fitted", halo->place));
  if (!lens_is_one_of(fw_span_of(fw_format(&arena, "%d", halo->profile)), column->parameter->profiles))
    return refuse_column(column, place,
                         fw_format(&arena, "is no parameter of profile %d (%s)", halo->profile, halo->place));
  return FW_OK;
}

fw_status lens_chain_read_column(struct fw_span name, const char *place, const struct lens_model *model,
                                 struct lens_chain_column *column) {
  *column = (struct lens_chain_column){.name = name};
  struct fw_span rest = name;
  const struct fw_span first = fw_next_word(&rest);
  if (lens_is_one_of(first, "Nsample ln(Lhood) Chi2 Evidence SigposArsec SigposArcsec Sigell"))
    return FW_OK;
  rest = fw_trim(rest);
  if (fw_span_is(first, "Redshift") && fw_span_is(fw_next_word(&rest), "of")) {
    column->image = fw_next_word(&rest);
    return FW_OK;
  }
  const bool of_potfile = fw_span_starts(first, "Pot") && !fw_span_starts(rest, ":");
  if (of_potfile || fw_span_is(fw_next_word(&rest), ":"))
    column->parameter = find_parameter(fw_trim(rest), of_potfile);
  if (!column->parameter)
    return refuse_column(column, place, "is not a parameter, with its unit, that fieldwork can vary");
  if (!of_potfile) {
    column->target = find_halo(first, model);
    return check_halo_column(column, place, model);
  }
  column->target = first.length == 3 ? 0 : number_after(first, 3);
  if (column->target < 0 || column->target >= model->potfile_count)
    return refuse_column(column, place,
                         "is for a potfile that the model does not have; best.par has none, so use the "
                         ".par file that was fitted, or bestopt.par");
  return FW_OK;
}

bool lens_chain_is_law(const struct lens_chain_column *column, enum lens_law *law) {
  if (!column->parameter || column->parameter->profiles)
    return false;
  *law = (enum lens_law)column->parameter->field;
  return true;
}

bool lens_chain_columns_clash(const struct lens_chain_column *column, const struct lens_chain_column *other) {
  const struct lens_chain_parameter *a = column->parameter, *b = other->parameter;
  if (a && b)
    return column->target == other->target && a->field == b->field && !a->profiles == !b->profiles;
  return column->name.length == other->name.length &&
         memcmp(column->name.start, other->name.start, column->name.length) == 0;
}

void lens_chain_apply(const struct lens_chain_column *column, double value, struct lens_model *model) {
  enum lens_law law = LENS_LAWS;
  if (lens_chain_is_law(column, &law)) {
    model->potfiles[column->target].laws[law] = value;
  } else if (column->parameter) {
    struct lens_halo *halo = &model->halos[column->target];
    value = column->parameter->is_of_potential ? lens_mass_ellipticity(halo->profile, value) : value;
    memcpy((char *)halo + column->parameter->field, &value, sizeof value);
  }
}
