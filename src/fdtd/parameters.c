#include "fdtd/parameters.h"

#include "driver/solver.h"
#include "io/ranges.h"
#include "io/text.h"

#define WALLS "pml absorber pec pmc periodic"
#define COMPONENTS "ex ey ez hx hy hz"
#define DIRECTIONS "+x -x +y -y +z -z"
#define POSITIVE "(0, 1e30]"

#define CENTER                                                                                               \
  {                                                                                                          \
    "center", FW_NUMBER, .list = {3, 3}, .range = "[-1e30, 1e30]", .unit = "a",                              \
                         .help = "The origin if not given."                                                  \
  }
#define SIZE(text)                                                                                           \
  { "size", FW_NUMBER, .list = {3, 3}, .range = "[0, inf]", .unit = "a", .help = (text) }

static const struct fw_key boundary_keys[] = {
    {"all", FW_WORD, .words = WALLS, .preset = "pml", .help = "For the axes that are not named."},
    {"x", FW_WORD, .list = {1, 2}, .words = WALLS,
     .help = "Both sides along x, or the low and the high one."},
    {"y", FW_WORD, .list = {1, 2}, .words = WALLS, .help = "Likewise along y."},
    {"z", FW_WORD, .list = {1, 2}, .words = WALLS, .help = "Likewise along z."},
    {0},
};

static const struct fw_key drude_keys[] = {
    {"fp", FW_NUMBER, .range = POSITIVE, .required = true, .unit = "c/a", .help = "Plasma frequency."},
    {"gamma", FW_NUMBER, .range = "[0, 1e30]", .preset = "0", .unit = "c/a", .help = "Damping, in cycles."},
    {0},
};

static const struct fw_key lorentz_keys[] = {
    {"delta_eps", FW_NUMBER, .range = POSITIVE, .required = true, .help = "What it adds to the static eps."},
    {"f0", FW_NUMBER, .range = POSITIVE, .required = true, .unit = "c/a", .help = "Resonance frequency."},
    {"gamma", FW_NUMBER, .range = "[0, 1e30]", .preset = "0", .unit = "c/a", .help = "Damping, in cycles."},
    {0},
};

static const struct fw_key material_keys[] = {
    {"eps", FW_NUMBER, .range = "(0, 1e9]", .preset = "1",
     .help = "Permittivity at high frequency. A metal's negative eps comes from a drude term."},
    {"mu", FW_NUMBER, .range = "(0, 1e9]", .preset = "1", .help = "Permeability."},
    {"conductivity", FW_NUMBER, .range = "[0, 1e30]", .preset = "0", .unit = "eps0 c/a",
     .help = "Adds i conductivity/(2 pi f) to eps."},
    {"drude", FW_SECTION, .list = {1, 64}, .keys = drude_keys, .help = "Each adds -fp^2/(f^2 + i f gamma)."},
    {"lorentz", FW_SECTION, .list = {1, 64}, .keys = lorentz_keys,
     .help = "Each adds delta_eps f0^2/(f0^2 - f^2 - i f gamma)."},
    {0},
};

static const struct fw_key object_keys[] = {
    {"shape", FW_WORD, .words = "sphere box cylinder polygon array", .required = true, .help = "What it is."},
    {"material", FW_TEXT, .help = "One of materials, vacuum or pec."},
    CENTER,
    SIZE("Of a box or an array."),
    {"radius", FW_NUMBER, .range = POSITIVE, .unit = "a", .help = "Of a sphere or a cylinder."},
    {"axis", FW_WORD, .words = "x y z", .help = "Of a cylinder; z if not given."},
    {"height", FW_NUMBER, .range = "[0, inf]", .unit = "a", .help = "Of a cylinder; endless if not given."},
    {"vertices", FW_NUMBER, .list = {3, FW_MANY}, .inner = {2, 2}, .range = "[-1e30, 1e30]", .unit = "a",
     .help = "Of a polygon, as x and y. Its edges must not cross."},
    {"z", FW_NUMBER, .list = {2, 2}, .range = "[-inf, inf]", .unit = "a",
     .help = "A polygon's bottom and top; endless if not given."},
    {"file", FW_FILE, .help = "The HDF5 file of an array."},
    {"eps", FW_TEXT, .help = "Its dataset of permittivities, [z][y][x]; flat axes may be left out."},
    {"mu", FW_TEXT, .help = "Its dataset of permeabilities."},
    {0},
};

static const struct fw_key pulse_keys[] = {
    {"f0", FW_NUMBER, .range = POSITIVE, .required = true, .unit = "c/a", .help = "Carrier frequency."},
    {"tau", FW_NUMBER, .range = POSITIVE, .required = true, .unit = "a/c",
     .help = "Width of exp(-t^2/(2 tau^2)) sin(2 pi f0 t), which lasts 12 tau."},
    {0},
};

static const struct fw_key source_keys[] = {
    {"kind", FW_WORD, .words = "current plane_wave mode", .required = true, .help = "What it launches."},
    {"component", FW_WORD, .words = COMPONENTS, .help = "Of a current; hx to hz are magnetic currents."},
    {"direction", FW_WORD, .words = DIRECTIONS, .help = "Of a plane wave or a mode."},
    {"polarization", FW_WORD, .words = "x y z s p", .help = "Of a plane wave's E; s or p under bloch."},
    {"mode", FW_INTEGER, .range = "[0, 99]", .help = "Counted from the highest n_eff; 0 if not given."},
    CENTER,
    SIZE("A point if not given. For a plane wave a total-field box, or with no thickness a one-way sheet."),
    {"amplitude", FW_NUMBER, .range = "[-1e6, 1e6]", .help = "Multiplies the pulse; 1 if not given."},
    {"pulse", FW_SECTION, .keys = pulse_keys, .help = "Instead of the common one."},
    {0},
};

#define SERIES(name, unit_, text)                                                                            \
  { name, FW_VALUES(NULL, "[1, 100000]"), .unit = (unit_), .help = (text) }

static const struct fw_key monitor_keys[] = {
    {"kind", FW_WORD, .words = "probe resonances frames dft flux far_field mode", .required = true,
     .help = "What it records."},
    CENTER,
    SIZE("A plane or a box; the whole cell for frames and dft if not given."),
    {"component", FW_WORD, .words = COMPONENTS, .help = "Of a probe, or for resonances."},
    {"components", FW_WORD, .list = {1, 6}, .words = COMPONENTS,
     .help = "Of frames or dft; all if not given."},
    {"every", FW_NUMBER, .range = POSITIVE, .unit = "a/c",
     .help = "Between frames; rounded to an even number of steps."},
    SERIES("frequencies", "c/a", "Of dft, flux, far_field and mode."),
    {"band", FW_NUMBER, .list = {2, 2}, .range = "[0, 1e30]", .unit = "c/a",
     .help = "Where to look for resonances."},
    {"direction", FW_WORD, .words = DIRECTIONS, .help = "Of a mode monitor's forward waves."},
    {"modes", FW_INTEGER, .range = "[1, 100]", .help = "How many; 1 if not given."},
    SERIES("theta", "degrees", "A far field's angles from +z."),
    SERIES("phi", "degrees", "Its angles about z, from +x."),
    {0},
};

static const struct fw_key stop_keys[] = {
    {"time", FW_NUMBER, .range = POSITIVE, .unit = "a/c", .help = "When the run ends at the latest."},
    {"steps", FW_INTEGER, .range = "[1, 1e12]", .help = "The same as a number of steps."},
    {"decay", FW_NUMBER, .range = "(0, 1)",
     .help = "Ends it sooner, once the sources are over and the energy is this fraction of its peak."},
    {0},
};

const struct fw_key fdtd_keys[] = {
    FW_SOLVER_KEY("fdtd"),
    {"precision", FW_WORD, .words = "single double", .preset = "single", .help = "Of the fields."},
    {"cell", FW_NUMBER, .list = {3, 3}, .range = "[0, 1e30]", .required = true, .unit = "a",
     .help = "Its sides, PML included, about the origin. 0 makes an axis flat."},
    {"resolution", FW_NUMBER, .range = "[1e-12, 1e12]", .required = true, .unit = "1/a",
     .help = "Cells in a unit length."},
    {"courant", FW_NUMBER, .range = "[1e-6, 1000]", .preset = "0.5", .help = "The time step, in cells."},
    {"boundaries", FW_SECTION, .keys = boundary_keys, .short_for = "all", .preset = "pml",
     .help = "The cell's walls."},
    {"pml_thickness", FW_NUMBER, .range = POSITIVE, .unit = "a",
     .help = "Of PML and absorber; 10 cells if not given."},
    {"pml_damps_poles", FW_FLAG, .preset = "true",
     .help =
         "Where a dispersive material has a surface in it. Without this it echoes less, but may diverge."},
    {"bloch", FW_NUMBER, .list = {1, 10000}, .inner = {3, 3}, .range = "[-1e30, 1e30]", .unit = "1/a",
     .help = "k in F(r + L) = F(r) exp(2 pi i k.L), on periodic and flat axes. Several make a sweep."},
    {"background", FW_TEXT, .preset = "vacuum", .help = "The material where there is no object."},
    {"materials", FW_NAMED, .keys = material_keys, .help = "By name; vacuum and pec are built in."},
    {"geometry", FW_SECTION, .list = {0, FW_MANY}, .keys = object_keys,
     .help = "Later objects override earlier ones."},
    {"smoothing", FW_WORD, .words = "tensor diagonal none", .preset = "tensor",
     .help = "Of cells that a surface cuts: the full tensor, its diagonal, or a staircase."},
    {"pulse", FW_SECTION, .keys = pulse_keys, .help = "For every source without its own."},
    {"sources", FW_SECTION, .list = {0, FW_MANY}, .keys = source_keys,
     .help = "Spectra are divided by the first one's pulse."},
    {"monitors", FW_NAMED, .keys = monitor_keys, .help = "By name; each fills /monitors/NAME."},
    {"stop", FW_SECTION, .keys = stop_keys, .may_change = true, .help = "When the run ends."},
    {"geometry_only", FW_FLAG, .help = "Writes /geometry alone, at once, however large the grid is."},
    {0},
};

static bool is_listed(const char *names, const char *name) {
  for (struct fw_span rest = fw_span_of(names); rest.length;)
    if (fw_span_is(fw_next_word(&rest), name))
      return true;
  return false;
}

fw_status fdtd_expect_keys(struct fw_node *section, const char *kind, const char *needed,
                           const char *optional) {
  FW_LOCAL_ARENA(arena);
  for (const struct fw_key *key = section->key->keys; key->name; key++) {
    if (is_listed(needed, key->name) && !fw_node_child(section, key->name))
      return fw_refuse("%s: %s needs %s, which takes %s", section->place, kind, key->name,
                       fw_describe_key(&arena, key));
    if (!key->required && !is_listed(needed, key->name) && !is_listed(optional, key->name))
      fw_drop_key(section, key->name, fw_format(&arena, "%s has none", kind));
  }
  return FW_OK;
}
