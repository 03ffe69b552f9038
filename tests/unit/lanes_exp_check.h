// For a test file that has set FW_BITS.
#pragma once

#include "core/lanes_exp.h"
#include "tests/unit/unit.h"

static void check_exponentials(double rounding) {
  for (int i = 0; i < 20000; i++) {
    const real x = (real)(random_between(-1, 1) * LANES_EXP_LIMIT * exp(-(i % 20)));
    assert_near((double)lanes_exp(lanes_of(x))[0] / exp((double)x), 1, 2 * rounding);
    assert_near((double)lanes_expm1(lanes_of(x))[0] / expm1((double)x), 1, 4 * rounding);
  }
  assert_true(lanes_exp(lanes_of(REAL(1e30)))[0] == lanes_exp(lanes_of(LANES_EXP_LIMIT))[0]);
  assert_true(isnormal(lanes_exp(lanes_of(REAL(-1e30)))[0]));
}
