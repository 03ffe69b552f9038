#include "io/decimal.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PRINTED_DIGITS = 12, EXACT_DIGITS = 15, PLACES = 16 };

// All are exact, so a product or a quotient with one is rounded only once.
static const double powers_of_ten[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

// Eight digits of a number below 1e8. Each step splits all the groups of digits in a word at once.
static void spell(char *to, uint64_t number) {
  const uint64_t fours = number / 10000 | number % 10000 << 32;
  const uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f, twos = hundreds | (fours - 100 * hundreds)
                                                                                      << 16;
  const uint64_t tens = twos * 103 >> 10 & 0xf000f000f000f, ones = tens | (twos - 10 * tens) << 8;
  const uint64_t text = htole64(ones + 0x3030303030303030);
  memcpy(to, &text, sizeof text);
}

// The places after the point that leave PRINTED_DIGITS, for a size from 1e-4 to 1e11.
static int count_decimals(double size) {
  uint64_t bits = 0;
  memcpy(&bits, &size, sizeof bits);
  const int binary_exponent = (int)(bits >> 52) - 1023;
  const int most_exponent = (binary_exponent + 1) * 1233 >> 12; // log10(2) is 1233/4096
  const int fewest = PRINTED_DIGITS - 1 - most_exponent;
  return fewest + (size * powers_of_ten[fewest] < powers_of_ten[PRINTED_DIGITS - 1]);
}

char *fw_print_decimal(char *to, double value) {
  const double size = fabs(value);
  const int decimals = size >= 1e-4 && size < 1e11 ? count_decimals(size) : 0;
  const double scaled = decimals ? size * powers_of_ten[decimals] : 0.5;
  const int64_t rounded = (int64_t)(scaled + 0.5);
  // The product's rounding can hide the side of a tie, but cannot cross it.
  if ((double)rounded - scaled == 0.5)
    return to + strfromd(to, FW_DECIMAL_ROOM, "%.12g", value);

  char digits[2 * PLACES] = {0};
  spell(digits, (uint64_t)rounded / 100000000);
  spell(digits + PLACES / 2, (uint64_t)rounded % 100000000);
  const int length = PRINTED_DIGITS + ((double)rounded >= powers_of_ten[PRINTED_DIGITS]);
  const int whole = length > decimals ? length - decimals : 1;
  *to = '-';
  to += value < 0;
  memcpy(to, digits + PLACES - decimals - whole, PLACES);
  to[whole] = '.';
  memcpy(to + whole + 1, digits + PLACES - decimals, PLACES);
  for (to += whole + decimals; *to == '0';)
    to--;
  return to + (*to != '.');
}

bool fw_parse_plain_decimal(struct fw_span span, double *value) {
  const bool is_negative = span.length && *span.start == '-';
  const char *end = span.start + span.length, *point = NULL;
  int64_t number = 0;
  int digits = 0;
  for (const char *at = span.start + is_negative; at < end; at++) {
    if (*at == '.' && !point)
      point = at;
    else if (*at >= '0' && *at <= '9' && ++digits <= EXACT_DIGITS)
      number = 10 * number + (*at - '0');
    else
      return false;
  }
  *value = (is_negative ? -1 : 1) * ((double)number / powers_of_ten[point ? end - point - 1 : 0]);
  return digits > 0;
}
