// A Lenstool model, read from its .par file and the catalogs that it names.
#pragma once

#include "io/inputs.h"
#include "lens/halo.h"

enum { LENS_MOST_HALOS = 200000, LENS_MOST_FILE_BYTES = 100000000 };

// The laws that scale a potfile's galaxies, each for a galaxy of magnitude mag0.
enum lens_law { LENS_LAW_V_DISP, LENS_LAW_CUT, LENS_LAW_V_DISP_SLOPE, LENS_LAW_CUT_SLOPE, LENS_LAWS };

struct lens_potfile {
  double laws[LENS_LAWS];
  const char *warnings[LENS_LAWS]; // where a law's value only starts a fit; NULL otherwise
};

struct lens_model {
  const char *path;
  struct lens_setting setting;
  struct lens_halo *halos; // at least one
  int64_t halo_count;
  double field[2][2]; // [x or y][least or most], in arcsec
  const char *field_place;
  struct lens_potfile *potfiles;
  int64_t potfile_count;
  struct lens_section runmode, image, grid;   // as written
  const struct lens_halo *nearest, *farthest; // by redshift
};

// Collective. `place` is where the file is named, or NULL.
fw_status lens_read_model(struct fw_inputs *inputs, const char *path, const char *place,
                          bool profile_5_is_isothermal, struct lens_model *model);

// Appends a potfile's galaxies, scaled by their magnitudes, until the model has `most` halos. Those beyond
// that are counted in `left_out`.
fw_status lens_read_potfile(struct fw_inputs *inputs, const struct lens_section *section, int64_t most,
                            struct lens_model *model, int64_t *left_out);

void lens_scale_galaxy(const struct lens_potfile *potfile, struct lens_halo *galaxy);

bool lens_has_one_plane(const struct lens_model *model);

// Refuses a source that is not behind the lens, or that the cosmology never reaches.
fw_status lens_check_source(const struct lens_model *model, double z_source, const char *place,
                            const char *name);
