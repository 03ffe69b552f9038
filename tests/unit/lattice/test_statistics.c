#include "tests/unit/unit.h"

#include "lattice/dice.h"
#include "lattice/statistics.h"

TEST(an_autoregressive_series_has_its_known_tau_and_error) {
  const int64_t count = 200000;
  const double rho = 0.8, tau = (1 + rho) / (2 * (1 - rho)), variance = 1.0 / 3 / (1 - rho * rho);
  double *values = FW_NEW(arena, double, count);
  for (int64_t i = 1; i < count; i++)
    values[i] = rho * values[i - 1] + random_between(-1, 1);
  const struct lattice_average average = lattice_average_of(values, count, 1);
  assert_near(average.tau_int, tau, 4 * tau * sqrt((24 * tau + 2) / (double)count));
  assert_near(average.error / sqrt(2 * tau * variance / (double)count), 1, 0.05);
  assert_near(average.mean, 0, 4 * average.error);
  assert_true(isnan(lattice_average_of(values, 1, 1).error));
}

// Its autocorrelation is a cosine, whose sum has fallen to a sixth of the window where sin(x) = x / 6.
TEST(a_slow_wave_has_its_known_tau) {
  const int64_t count = 100000;
  const double frequency = 2 * M_PI / 5000, x = 2.678783;
  double *values = FW_NEW(arena, double, count);
  for (int64_t i = 0; i < count; i++)
    values[i] = sin(frequency * (double)i);
  assert_near(lattice_average_of(values, count, 1).tau_int * frequency, x / 6, 0.03);
}

static double thrice_the_second(const double *means, const void *context) {
  return 3 * means[1];
}

TEST(the_jackknife_of_a_linear_function_is_the_standard_error) {
  const double values[] = {9, 1, 9, 2, 9, 4, 9, 9};
  const struct lattice_average average =
      lattice_jackknife((struct lattice_rows){values, 4, 2, 2}, 0.5, thrice_the_second, NULL);
  assert_near(average.mean, 12, 1e-14);
  assert_near(average.error, 3 * sqrt((9 + 4 + 0 + 25) / 3.0 / 4), 1e-14);
}

TEST(a_cosh_gives_its_mass_back) {
  for (int trial = 0; trial < 50; trial++) {
    const int duration = 4 + 2 * (int)random_below(30);
    const double mass = random_between(0.02, 4);
    double correlator[64];
    for (int t = 0; t < duration; t++)
      correlator[t] = 7 * cosh(mass * (t - duration / 2.0));
    assert_near(lattice_effective_mass(correlator, duration, (int)random_below(duration - 1)), mass, 1e-10);
    assert_near(lattice_fit_mass(correlator, duration, duration / 4, duration / 2), mass, 1e-10);
  }
  assert_true(isnan(lattice_effective_mass((const double[]){1, 2, 3, 2}, 4, 0)));
}

TEST(flow_scales_of_a_constant_energy) {
  double energies[200];
  for (int i = 0; i < 200; i++)
    energies[i] = 0.1;
  assert_near(lattice_t0(energies, 200, 0.01), sqrt(3), 2e-5);
  assert_near(lattice_w0(energies, 200, 0.01), pow(1.5, 0.25), 2e-5);
  assert_true(isnan(lattice_t0(energies, 100, 0.01)) && isnan(lattice_w0(energies, 100, 0.01)));
}

TEST(the_dice_are_philox) {
  const philox4x32_ctr_t bits = lattice_random_bits((struct lattice_dice){0}, 0, 0, 0, 0);
  assert_memory_equal(bits.v, ((const uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                      sizeof bits.v);
}
