#include "tests/unit/unit.h"

#include "io/decimal.h"

#include <stdio.h>
#include <stdlib.h>

static void check_printing(double value) {
  char found[FW_DECIMAL_ROOM], expected[FW_DECIMAL_ROOM];
  *fw_print_decimal(found, value) = 0;
  snprintf(expected, sizeof expected, "%.12g", value);
  REQUIRE(strcmp(found, expected) == 0, "%.17g is printed as %s, not %s", value, found, expected);
}

static void check_printing_around(double value) {
  check_printing(value);
  check_printing(-nextafter(value, 0));
  check_printing(nextafter(value, HUGE_VAL));
}

TEST(decimals_are_printed_as_by_printf) {
  check_printing_around(0);
  check_printing(-0.);
  check_printing_around(HUGE_VAL);
  for (int exponent = -50; exponent <= 50; exponent++) {
    check_printing_around(ldexp(1, exponent));
    for (int shortfall = 0; shortfall < 12; shortfall++)
      check_printing_around(pow(10, exponent) * (1 - 1e-13 * shortfall));
  }
  for (int trial = 0; trial < 100000; trial++) {
    const double unit = pow(10, (double)random_below(20) - 17);
    check_printing(pow(10, random_between(-6, 13)));
    check_printing_around((floor(random_between(1e11, 1e12)) + 0.5) * unit); // ties
    check_printing((double)random_below(10000) * 1e9 * unit);                // trailing zeros
  }
}

TEST(plain_decimals_are_read_as_by_strtod) {
  for (int trial = 0; trial < 200000; trial++) {
    char text[20] = {0}, *end = NULL;
    for (int64_t i = random_below(sizeof text) - 1; i >= 0; i--)
      text[i] = "0123456789"[random_below(10)];
    for (int mark = 0; mark < 2; mark++)
      text[random_below(2) ? 0 : random_below(sizeof text - 1)] = ".-"[random_below(2)];
    const double expected = strtod(text, &end);
    const size_t digits = strlen(text) - (*text == '-') - (strchr(text, '.') != NULL);
    double found = 0;
    const bool is_read = fw_parse_plain_decimal(fw_span_of(text), &found);
    REQUIRE(is_read == (*end == 0 && digits >= 1 && digits <= 15), "'%s' is %s", text,
            is_read ? "read" : "not read");
    REQUIRE(!is_read || (found == expected && !signbit(found) == !signbit(expected)), "'%s' is read as %.17g",
            text, found);
  }
}
