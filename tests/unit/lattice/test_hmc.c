// The parts of a trajectory, in double precision on every device.
#include "tests/unit/unit.h"

#include "lattice/gauge_file.h"
#include "lattice/hmc.h"

#include <complex.h>
#include <stdlib.h>

struct rig {
  struct lattice_domain domain;
  struct lattice_field field, saved;
  struct lattice_quarks quarks;
  struct lattice_hmc hmc;
};

static struct rig *create_rig(const struct fw_device *device, const int size[LATTICE_AXES],
                              struct lattice_hmc_options options, int64_t flux) {
  struct rig *rig = FW_NEW(device->arena, struct rig, 1);
  void *momenta = NULL;
  options.tolerance = options.force_tolerance = 1e-13;
  lattice_domain_plan(&rig->domain, device, size, (const int[]){1, 1}, 0);
  rig->domain.most_batch = LATTICE_ARRAYS;
  assert_ok(lattice_domain_create(&rig->domain));
  assert_ok(lattice_field_create(&rig->field, &rig->domain, FW_DOUBLE));
  assert_ok(lattice_field_create(&rig->saved, &rig->domain, FW_DOUBLE));
  assert_ok(
      fw_device_allocate(device, &momenta, lattice_field_bytes(rig->field.layout, LATTICE_ALGEBRA_REALS)));
  assert_ok(lattice_quarks_create(
      &rig->quarks, &rig->field,
      (struct lattice_quark_options){flux, true, LATTICE_BICGSTAB, LATTICE_ITERATE_IN_SINGLE, 1000, 1}));
  assert_ok(lattice_hmc_create(&rig->hmc, options, &rig->field, &rig->saved, momenta, &rig->quarks));
  return rig;
}

static struct rig *create_hot_rig(const struct fw_device *device, double *quark_action) {
  const struct lattice_hmc_options options = {5.6, .terms = 2, .kappas = {0.13, 0.1}, .steps = {2, 0, 2},
                                              .seed = 1};
  struct rig *rig = create_rig(device, (const int[]){4, 4, 2, 2}, options, 1);
  assert_ok(lattice_change_links(&rig->field, rig->field.kernels->start,
                                 &(struct lattice_start){rig->field.links, true}));
  assert_ok(lattice_hmc_draw(&rig->hmc, 1, quark_action));
  return rig;
}

static struct lattice_energy energy_of(struct rig *rig) {
  struct lattice_energy energy;
  assert_ok(lattice_hmc_energy(&rig->hmc, &energy));
  return energy;
}

static struct lattice_energy energy_after_drift(struct rig *rig, double step) {
  assert_ok(lattice_change_links(&rig->field, rig->field.kernels->drift,
                                 &(struct lattice_motion){rig->field.links, rig->hmc.momenta, .step = step}));
  return energy_of(rig);
}

static double kinetic_after_kicks(struct rig *rig, int first, int last, double step) {
  for (int term = first; term <= last; term++)
    assert_ok(lattice_hmc_kick(&rig->hmc, term, step));
  return energy_of(rig).kinetic;
}

// What the links gain by a drift, the momenta lose by a kick.
TEST(forces_are_the_slopes_of_their_actions) {
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    double drawn_action = 0;
    struct rig *rig = create_hot_rig(&devices[i], &drawn_action);
    const double h = 1e-5;
    const struct lattice_energy ahead = energy_after_drift(rig, h), behind = energy_after_drift(rig, -2 * h);
    assert_near(energy_after_drift(rig, h).quarks, drawn_action, 1e-9);
    const double slopes[] = {(ahead.quarks - behind.quarks) / (2 * h),
                             (ahead.gauge - behind.gauge) / (2 * h)};
    for (int is_gauge = 0; is_gauge < 2; is_gauge++) {
      const double pushed = kinetic_after_kicks(rig, 2 * is_gauge, 1 + is_gauge, 1);
      const double pulled = kinetic_after_kicks(rig, 2 * is_gauge, 1 + is_gauge, -2);
      kinetic_after_kicks(rig, 2 * is_gauge, 1 + is_gauge, 1);
      assert_near((pulled - pushed) / 2, slopes[is_gauge], 1e-7 * fmax(fabs(slopes[is_gauge]), 1));
    }
  }
}

static double largest_difference(struct fw_arena *arena, struct lattice_field *a, struct lattice_field *b) {
  const int *size = a->layout->size, count = size[0] * size[1] * size[2] * LATTICE_SITE_REALS;
  double *first = FW_NEW(arena, double, count), *second = FW_NEW(arena, double, count), largest = 0;
  for (int t = 0; t < size[LATTICE_T]; t++) {
    assert_ok(lattice_get_planes(a, 0, t, size[LATTICE_Z], first));
    assert_ok(lattice_get_planes(b, 0, t, size[LATTICE_Z], second));
    for (int k = 0; k < count; k++)
      largest = fmax(largest, fabs(first[k] - second[k]));
  }
  return largest;
}

// A negative length is the same as flipped momenta.
TEST(a_trajectory_can_be_retraced) {
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    double action = 0;
    struct rig *rig = create_hot_rig(&devices[i], &action);
    assert_ok(lattice_copy_field(&rig->saved, &rig->field));
    assert_ok(lattice_hmc_integrate(&rig->hmc, 1));
    assert_true(largest_difference(arena, &rig->field, &rig->saved) > 0.5);
    assert_ok(lattice_hmc_integrate(&rig->hmc, -1));
    assert_near(largest_difference(arena, &rig->field, &rig->saved), 0, 1e-9);
  }
}

TEST(momenta_and_pseudofermions_have_their_variances) {
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    const double volume = 8 * 8 * 4 * 4;
    struct rig *rig =
        create_rig(&devices[i], (const int[]){8, 8, 4, 4}, (struct lattice_hmc_options){.terms = 1}, 0);
    double action = 0;
    assert_ok(lattice_change_links(&rig->field, rig->field.kernels->start,
                                   &(struct lattice_start){rig->field.links}));
    assert_ok(lattice_hmc_draw(&rig->hmc, 1, &action));
    assert_near(action, 6 * volume, 4 * sqrt(6 * volume));
    assert_near(energy_of(rig).kinetic, 16 * volume, 4 * sqrt(16 * volume));
  }
}

static double complex probe_at(int site, int spin, int colour) {
  const int j = 12 * site + 3 * spin + colour;
  return CMPLX(((7 * j + 3) % 23 - 11) / 16.0, ((5 * j + 1) % 19 - 9) / 16.0);
}

static void put_probe(struct fw_arena *arena, struct rig *rig, int parity, void *spinor) {
  const struct lattice_layout *layout = rig->field.layout;
  const int *size = layout->size;
  const size_t bytes = lattice_spinor_bytes(&rig->domain, 1);
  double *values = (double *)FW_NEW(arena, char, bytes);
  for (int site = 0; site < size[0] * size[1] * size[2] * size[3]; site++) {
    const int x = site % size[0], y = site / size[0] % size[1], plane = site / size[0] / size[1];
    double *first = values + lattice_first_real(layout->tile, layout->word, lattice_slot(layout, x, y, plane),
                                                LATTICE_SPINOR_REALS, 1, 0);
    for (int k = 0; (x + y + plane + plane / size[2]) % 2 == parity && k < LATTICE_SPINOR_REALS; k++) {
      const double complex value = probe_at(site, k / 6, k / 2 % 3);
      first[lattice_real_offset(layout->tile, layout->word, k)] = k % 2 ? cimag(value) : creal(value);
    }
  }
  assert_ok(fw_stream_copy(rig->domain.stream, spinor, values, bytes));
}

enum {
  BETA,
  KAPPA,
  FLUX,
  PRODUCT_RE,
  PRODUCT_IM,
  NORM,
  GAUGE,
  QUARKS,
  GAUGE_FORCE,
  QUARK_FORCE,
  TOTAL_FORCE,
  VALUES
};

static void apply_to_probe(struct fw_arena *arena, struct rig *rig, double kappa, double *found) {
  struct lattice_quarks *quarks = &rig->quarks;
  void **probe = quarks->source.at;
  put_probe(arena, rig, 0, probe[0]);
  put_probe(arena, rig, 1, probe[1]);
  for (int parity = 0; parity < 2; parity++) {
    lattice_sums sums;
    assert_ok(lattice_hop(
        quarks, LATTICE_IN_DOUBLE, lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, parity, 1),
        (struct lattice_hop){quarks->residual, probe[1 - parity], probe[parity], .factor = -kappa}));
    assert_ok(lattice_combine(
        quarks, parity, 1, (struct lattice_combination){NULL, quarks->residual, probe[parity], 1, 0}, &sums));
    found[PRODUCT_RE] += sums[LATTICE_OUT_ADD];
    found[PRODUCT_IM] -= sums[LATTICE_OUT_ADD + 1];
    found[NORM] += sums[LATTICE_OUT_OUT];
  }
}

static const double complex gammas[LATTICE_AXES][4][4] = {
    {{0, 0, 0, I}, {0, 0, I, 0}, {0, -I, 0, 0}, {-I, 0, 0, 0}},
    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
    {{0, 0, I, 0}, {0, 0, 0, -I}, {-I, 0, 0, 0}, {0, I, 0, 0}},
    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}},
};

// What the link from `site` to `next`, given by its first two rows, adds to <probe, H probe>.
static double complex link_product(const double complex *rows, int mu, int site, int next) {
  double complex sum = 0;
  for (int k = 0; k < 9; k++) {
    const int i = k / 3, j = k % 3, m = (j + 1) % 3, n = (j + 2) % 3;
    const double complex u = i < 2 ? rows[k] : conj(rows[m] * rows[3 + n] - rows[n] * rows[3 + m]);
    for (int a = 0; a < 4; a++)
      for (int b = 0; b < 4; b++)
        sum += conj(probe_at(site, a, i)) * ((a == b) - gammas[mu][a][b]) * u * probe_at(next, b, j) +
               conj(probe_at(next, a, j)) * ((a == b) + gammas[mu][a][b]) * conj(u) * probe_at(site, b, i);
  }
  return sum;
}

static double complex plain_product(struct fw_arena *arena, struct lattice_field *field, double kappa) {
  const int *size = field->layout->size, slice = size[0] * size[1] * size[2];
  double complex *links = FW_NEW(arena, double complex, slice *LATTICE_SITE_REALS / 2), sum = 0;
  for (int site = 0; site < slice * size[LATTICE_T]; site++) {
    if (site % slice == 0)
      assert_ok(lattice_get_planes(field, 0, site / slice, size[LATTICE_Z], links));
    for (int k = 0; k < 12; k++)
      sum += conj(probe_at(site, k / 3, k % 3)) * probe_at(site, k / 3, k % 3);
    for (int mu = 0, stride = 1; mu < LATTICE_AXES; stride *= size[mu++]) {
      const bool wraps = site / stride % size[mu] == size[mu] - 1;
      const int next = site + stride * (wraps ? 1 - size[mu] : 1);
      sum -= (wraps && mu == LATTICE_T ? -kappa : kappa) *
             link_product(links + 6 * (site % slice * LATTICE_AXES + mu), mu, site, next);
    }
  }
  return sum;
}

// No observable depends on the basis, so only this holds it.
TEST(the_operator_is_a_plain_loop_over_the_gamma_matrices) {
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    struct rig *rig = create_rig(&devices[i], (const int[]){8, 6, 4, 4}, (struct lattice_hmc_options){0}, 0);
    double found[VALUES] = {0};
    assert_ok(lattice_change_links(&rig->field, rig->field.kernels->start,
                                   &(struct lattice_start){rig->field.links, true}));
    apply_to_probe(arena, rig, 0.13, found);
    const double complex expected = plain_product(arena, &rig->field, 0.13);
    assert_near(found[PRODUCT_RE], creal(expected), 1e-9);
    assert_near(found[PRODUCT_IM], cimag(expected), 1e-9);
  }
}

// tests/physics/test_lattice_reference.py supplies the file and the values.
TEST(the_probe_spinor_gives_the_reference_values) {
  const char *path = getenv("LATTICE_PROBE_FILE");
  char *text = getenv("LATTICE_PROBE_VALUES");
  if (!path || !text) {
    skip();
    return;
  }
  double expected[VALUES];
  for (int k = 0; k < VALUES; k++)
    expected[k] = strtod(text, &text);
  struct lattice_file_header header;
  assert_ok(lattice_inspect_file(path, &header, &(uint64_t){0}));
  struct fw_device devices[FW_CUDA + 1];
  for (int i = open_all_devices(arena, devices) - 1; i >= 0; i--) {
    const struct lattice_hmc_options options = {expected[BETA], .terms = 1, .kappas = {expected[KAPPA]}};
    struct rig *rig = create_rig(&devices[i], header.size, options, (int64_t)expected[FLUX]);
    double found[VALUES] = {0};
    assert_ok(lattice_read_file(&rig->field, path, &header));
    apply_to_probe(arena, rig, expected[KAPPA], found);
    put_probe(arena, rig, 0, rig->hmc.pseudofermions[0]);
    found[GAUGE] = energy_of(rig).gauge;
    found[QUARKS] = energy_of(rig).quarks;
    found[GAUGE_FORCE] = kinetic_after_kicks(rig, 1, 1, 1);
    found[TOTAL_FORCE] = kinetic_after_kicks(rig, 0, 0, 1);
    found[QUARK_FORCE] = kinetic_after_kicks(rig, 1, 1, -1);
    for (int k = PRODUCT_RE; k < VALUES; k++)
      assert_near(found[k], expected[k], (k <= NORM ? 1e-11 : 1e-7) * fabs(expected[k]));
  }
}
