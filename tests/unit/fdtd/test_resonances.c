#include "../unit.h"

#include "fdtd/resonances.h"

TEST(the_fit_returns_the_exponentials_of_its_band_and_no_others) {
  enum { SAMPLES = 20000, MODES = 6 };
  const double dt = 0.02;
  double complex *trace = FW_NEW(arena, double complex, SAMPLES), frequencies[MODES];
  double amplitudes[MODES];
  for (int mode = 0; mode < MODES; mode++) {
    frequencies[mode] = CMPLX(0.3 + 0.2 * mode + random_between(0, 0.1), -random_between(1e-5, 2e-3));
    amplitudes[mode] = pow(10, -random_between(0, 2));
    for (int i = 0; i < SAMPLES; i++)
      trace[i] += amplitudes[mode] * cexp(-2 * M_PI * FDTD_I * frequencies[mode] * i * dt) +
                  random_between(-1e-8, 1e-8);
  }
  struct fdtd_resonance *found = NULL;
  int64_t count = 0;
  assert_ok(
      fdtd_find_resonances(arena, &(struct fdtd_fit){trace, SAMPLES, dt, 0.45, 1.25, 2e-7}, &found, &count));
  REQUIRE(count == MODES - 2, "%ld were found", count);
  for (int i = 0; i < count; i++) {
    assert_near(cabs(found[i].frequency - frequencies[i + 1]), 0, 1e-8);
    assert_near(found[i].amplitude / amplitudes[i + 1], 1, 1e-4);
  }
}
