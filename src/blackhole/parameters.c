#include "blackhole/parameters.h"

#include "driver/solver.h"
#include "io/ranges.h"

enum { MOST_VALUES = 10000 };

#define VALUES(allowed) FW_VALUES(allowed, "[1, 10000]")

#define ORDERS_KEY                                                                                           \
  {                                                                                                          \
    "orders", FW_INTEGER, .list = {1, 64}, .range = "[0, 63]",                                               \
                          .help = "The image orders that count, all by default. The disk stays opaque."      \
  }

#define REFINE_KEY                                                                                           \
  {                                                                                                          \
    "refine", FW_INTEGER, .range = "[1, 8]", .preset = "1",                                                  \
                          .help = "Samples so many times as densely each way; errors fall with its square."  \
  }

static const struct fw_key disk_keys[] = {
    {"r_in", FW_WORD | FW_NUMBER, .words = "isco", .preset = "isco", .unit = "r_g",
     .help = "The inner edge, from the innermost stable circular orbit outwards."},
    {"r_out", FW_NUMBER, .range = "(1, 1e6]", .preset = "20", .unit = "r_g", .help = "The outer edge."},
    {"emissivity_exponent", FW_NUMBER, .range = "[-10, 10]", .preset = "-2",
     .help = "q of the line's emission, which goes as r^q."},
    {"radii", VALUES("(0, 1e6]"), .unit = "r_g", .help = "Where to list the orbits and the thermal flux."},
    {0},
};

static const struct fw_key image_keys[] = {
    {"size", FW_INTEGER, .list = {1, 2}, .range = "[1, 1048576]", .preset = "1024",
     .help = "Pixels along alpha and beta; one size means a square. Pixels are square."},
    {"half_width", FW_NUMBER, .range = "[1e-9, 1e7]", .unit = "r_g",
     .help = "Half the extent along alpha; by default the shorter side reaches 1.25 r_out, and at least 9."},
    {"center", FW_NUMBER, .list = {2, 2}, .range = "[-1e7, 1e7]", .preset = "[0, 0]", .unit = "r_g",
     .help = "alpha and beta of the image's center."},
    {"supersample", FW_INTEGER, .range = "[1, 64]", .preset = "1",
     .help = "Intensities are the mean of this many rays, squared. Other maps take the central ray."},
    ORDERS_KEY,
    {"maps", FW_WORD, .list = {0, 7}, .words = "radius order g mu_e line bolometric polarization_angle",
     .preset = "[radius, order, g, mu_e, line, bolometric, polarization_angle]",
     .help = "The maps to write. The total fluxes are given in any case."},
    {"fits", FW_FLAG, .preset = "false", .help = "Also write each map as NAME.fits."},
    {0},
};

static const struct fw_key points_keys[] = {
    {"file", FW_FILE, .required = true, .help = "A text table with the columns alpha and beta."},
    {"crossings", FW_INTEGER, .range = "[1, 64]",
     .help = "Also list so many crossings of the equatorial plane for each ray, whether the disk is there or "
             "not."},
    {0},
};

static const struct fw_key line_profile_keys[] = {
    {"g", FW_NUMBER, .list = {2, 2}, .range = "[0, 100]", .preset = "[0, 1.8]",
     .help = "The first and the last edge of the bins, as observed over emitted energy."},
    {"bins", FW_INTEGER, .range = "[1, 16384]", .preset = "180", .help = "Bins of equal width."},
    {"rest_energy_kev", FW_NUMBER, .range = "(0, inf)", .unit = "keV",
     .help = "Also give the bins' edges as energies."},
    ORDERS_KEY,
    REFINE_KEY,
    {0},
};

static const struct fw_key spectrum_keys[] = {
    {"mass_msun", FW_NUMBER, .range = "[1e-6, 1e12]", .required = true, .unit = "solar masses",
     .help = "Of the hole."},
    {"accretion_g_per_s", FW_NUMBER, .range = "[1, 1e35]", .required = true, .unit = "g/s",
     .help = "The rate of accretion."},
    {"distance_kpc", FW_NUMBER, .range = "[1e-9, 1e9]", .required = true, .unit = "kpc",
     .help = "To the observer."},
    {"color_correction", FW_NUMBER, .range = "[1, 10]", .preset = "1.7",
     .help = "Color over effective temperature; 1 is a true black body."},
    {"energies_kev", VALUES("[1e-9, 1e6]"), .preset = "{from: 0.1, to: 20, count: 50, spacing: log}",
     .unit = "keV", .help = "Where to give the spectrum."},
    ORDERS_KEY,
    REFINE_KEY,
    {0},
};

const struct fw_key bh_keys[] = {
    FW_SOLVER_KEY("blackhole"),
    {"spin", VALUES("(-1, 1)"), .preset = "0",
     .help = "a/M; negative where the hole turns against the disk. Several values make a sweep."},
    {"inclination", VALUES("[0, 90)"), .required = true, .unit = "degrees",
     .help = "From the disk's axis. Several values make a sweep."},
    {"disk", FW_SECTION, .keys = disk_keys, .preset = "{}", .help = "Thin, opaque, on circular orbits."},
    {"image", FW_SECTION, .keys = image_keys, .short_for = "size", .help = "Maps of the observer's screen."},
    {"method", FW_WORD, .words = "analytic pixel table circle", .preset = "analytic",
     .help =
         "For the image and the points: the closed form, or for spin 0 RK4 for each pixel, a table of paths "
         "read by pixel, or that table read on circles."},
    {"steps", FW_INTEGER, .range = "[4, 65536]", .preset = "128",
     .help = "Of RK4 from one crossing of the plane to the next, where rays are integrated one by one."},
    {"precision", FW_WORD, .words = "single double", .preset = "double", .help = "Of the rays and the maps."},
    {"points", FW_SECTION, .keys = points_keys, .short_for = "file", .help = "Single rays."},
    {"line_profile", FW_SECTION, .keys = line_profile_keys, .help = "The whole disk's line, in bins of g."},
    {"spectrum", FW_SECTION, .keys = spectrum_keys, .help = "The whole disk's multicolor black body."},
    {0},
};

fw_status bh_read_values(struct fw_arena *arena, const struct fw_node *given, const char *path,
                         double **values, int64_t *count) {
  if (fw_count_values(given, path) > MOST_VALUES)
    return fw_refuse("%s: %s takes at most %d values", fw_place(given, path), path, MOST_VALUES);
  return fw_read_values(arena, given, path, values, count);
}

fw_status bh_read_orders(const struct fw_node *given, const char *path, int count, const char *reason,
                         uint64_t *orders) {
  const struct fw_node *list = fw_find(given, path);
  *orders = list ? 0 : UINT64_MAX >> (64 - count);
  for (int64_t i = 0; list && i < list->count; i++) {
    const int order = (int)list->items[i]->number;
    if (order >= count)
      return fw_refuse("%s: %s takes orders from 0 to %d %s, not %d", list->place, path, count - 1, reason,
                       order);
    *orders |= UINT64_C(1) << order;
  }
  return FW_OK;
}
