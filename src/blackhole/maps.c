#include "blackhole/maps.h"

static const struct {
  const char *name, *units, *description;
} labels[BH_MAPS] = {
    {"radius", "r_g", "Boyer-Lindquist radius of the gas that is seen; 0 for a miss"},
    {"order", "1", "crossings of the equatorial plane before the one that is seen; -1 for a miss"},
    {"g", "1", "observed over emitted energy"},
    {"mu_e", "1", "cosine of the angle of emission from the disk's normal, in the frame of the gas"},
    {"line", "1", "intensity of a line, g^4 r^q"},
    {"bolometric", "sigma T0^4 / pi", "intensity of the black body over all frequencies, g^4 f(r)"},
    {"polarization_angle", "deg", "direction of the electric vector, from +beta towards -alpha"},
};

static enum fw_element element_of(const struct bh_setup *setup, int map) {
  return map == BH_ORDER ? FW_INT32 : setup->real;
}

void bh_add_map_layers(const struct bh_setup *setup, const char *group, uint64_t maps,
                       struct fw_sheet *sheet) {
  for (int map = 0; map < BH_MAPS; map++)
    if (maps >> map & 1)
      sheet->layers[sheet->layer_count++] =
          (struct fw_layer){fw_format(setup->job->arena, "%s/%s", group, labels[map].name), labels[map].units,
                            labels[map].description, element_of(setup, map)};
}

void bh_aim_at_layers(const struct bh_setup *setup, uint64_t maps, const struct fw_band *band, int64_t first,
                      struct bh_pixels *task) {
  for (int map = 0, layer = 0; map < BH_MAPS; map++)
    if (maps >> map & 1)
      task->maps[map] =
          (char *)band->layers[layer++] + (size_t)first * fw_element_bytes(element_of(setup, map));
}
