#include "lens/parameters.h"

#include "driver/solver.h"

static const struct fw_key grid_keys[] = {
    {"size", FW_INTEGER, .list = {1, 2}, .range = "[2, 262144]", .preset = "1024",
     .help = "Nodes along x and y, both edges included; one size means a square."},
    {"x", FW_NUMBER, .list = {2, 2}, .range = "[-1e6, 1e6]", .unit = "arcsec",
     .help =
         "The first and the last column, to the west of the reference point; by default the model's field."},
    {"y", FW_NUMBER, .list = {2, 2}, .range = "[-1e6, 1e6]", .unit = "arcsec",
     .help = "The first and the last row, to the north of it; by default the model's field."},
    {0},
};

static const struct fw_key column_keys[] = {
    {"id", FW_WORD | FW_TEXT, .words = "none",
     .help = "The column of identifiers, which stay text; by default `id`."},
    {"ra", FW_TEXT, .help = "The column of right ascensions, in degrees; by default `ra`."},
    {"dec", FW_TEXT, .help = "The column of declinations, in degrees; by default `dec`."},
    {"x", FW_TEXT, .help = "The column of x, in arcsec; by default `x`, where there are no ra and dec."},
    {"y", FW_TEXT, .help = "The column of y, in arcsec; by default `y`."},
    {"z", FW_WORD | FW_TEXT, .words = "none",
     .help = "The column of source redshifts; by default `z`. With none, every row is at source_redshift."},
    {0},
};

static const struct fw_key catalog_keys[] = {
    {"file", FW_FILE, .required = true, .help = "A text table with a header."},
    {"columns", FW_SECTION, .keys = column_keys,
     .help = "The names of its columns, where they are not the usual ones."},
    {0},
};

static const struct fw_key observed_keys[] = {
    {"file", FW_FILE, .help = "Multiple images in Lenstool's format; by default the model's multfile."},
    {"sigma", FW_NUMBER, .range = "(0, inf)", .unit = "arcsec",
     .help = "The error of a position; by default the model's sigposArcsec."},
    {0},
};

static const struct fw_key sample_keys[] = {
    {"file", FW_FILE, .required = true, .help = "Lenstool's bayes.dat for this model."},
    {"count", FW_INTEGER, .range = "[1, 100000]",
     .help = "How many rows to take, spread over the chain and its walkers; by default all."},
    {0},
};

const struct fw_key lens_keys[] = {
    FW_SOLVER_KEY("lens"),
    {"model", FW_FILE, .required = true,
     .help = "A Lenstool .par file; its catalogs are looked for beside it."},
    {"profile_5", FW_WORD, .words = "isothermal",
     .help = "Reads profile 5 as Lenstool-HPC does, as profile 1. Without it, profile 5 is refused."},
    {"source_redshift", FW_NUMBER, .range = "(0, inf]", .preset = "2",
     .help = "Of the maps; .inf gives Dls/Ds = 1."},
    {"grid", FW_WORD | FW_SECTION, .words = "none", .keys = grid_keys, .preset = "{}",
     .help = "Where the maps are computed; none for no maps."},
    {"maps", FW_WORD, .list = {0, FW_MANY}, .words = "alpha kappa gamma mu psi time mass",
     .preset = "[alpha, kappa, gamma, mu, psi]",
     .help = "What is written. Points always get the default ones too."},
    {"method", FW_WORD, .words = "auto tree direct", .preset = "auto",
     .help = "The tile tree interpolates far halos; the direct sum adds each at every pixel; auto takes the "
             "faster."},
    {"precision", FW_WORD, .words = "double mixed single", .preset = "double",
     .help = "Of the maps. Mixed is single, with double where `tolerance` needs it. psi, time and points are "
             "always double."},
    {"tolerance", FW_NUMBER, .range = "[1e-8, 0.5]", .preset = "1e-3",
     .help = "For mixed: bounds the relative error of mu wherever |mu| < 1e6, and that of alpha in arcsec."},
    {"fits", FW_FLAG, .preset = "false", .help = "Also writes each map as FITS, with world coordinates."},
    {"runmode", FW_FLAG, .preset = "false",
     .help =
         "Also writes the FITS maps that the model's runmode asks for. On when the .par file is the case."},
    {"points", FW_SECTION, .keys = catalog_keys, .short_for = "file",
     .help = "Positions at which to give the fields too."},
    {"critical_lines", FW_FLAG, .preset = "false",
     .help = "Traces the critical lines on the grid, with their caustics."},
    {"sources", FW_SECTION, .keys = catalog_keys, .short_for = "file",
     .help = "Positions in the source plane, to find every image of."},
    {"observed", FW_FLAG | FW_SECTION, .keys = observed_keys, .short_for = "file",
     .help = "Scores the model on multiple images; true takes all from the model."},
    {"samples", FW_SECTION, .keys = sample_keys, .short_for = "file",
     .help = "A chain, for the mean, deviation and percentiles of maps, points and observed delays."},
    {0},
};
