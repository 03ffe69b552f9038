// Spinors in memory. Where LATTICE_PACKED is defined, they are kept in 16 bits a number.
#pragma once

#include "lattice/su3.h"

struct spinor {
  complex_lanes at[12]; // 3 spin + colour
};

#define FOR_SPINOR(index)                                                                                    \
  FW_UNROLL                                                                                                  \
  for (int index = 0; index < 12; index++)

FW_KERNEL_INLINE struct cell spinor_cell(struct place place, int reals, int batch, int member) {
  const struct cell cell = {(unsigned)place.index >> 1, reals, batch, member};
  return cell;
}

// read_raised gives `count` numbers, in `spare` unless they can be used where they lie. Each of their reals
// is too large by `zero`.
#ifdef LATTICE_PACKED

#include "lattice/packing.h"

enum { SPINOR_STORED_REALS = 13, HALF_SPINOR_STORED_REALS = 7 }; // the last holds the upper half

FW_KERNEL_INLINE const complex_lanes *read_raised(const struct site *site, const void *field,
                                                  struct cell cell, int patch, int count,
                                                  complex_lanes *spare, lanes *zero) {
  lanes spare_words[SPINOR_STORED_REALS];
  const lanes *packed = read_cell(site, field, cell, patch, spare_words);
  const word_lanes upper = words_of(packed[count]);
  *zero = packed_zero(upper);
  FW_UNROLL
  for (int k = 0; k < count; k++)
    spare[k] = unpack_raised(packed[k], upper);
  return spare;
}

FW_KERNEL_INLINE const complex_lanes *read_numbers(const struct site *site, const void *field,
                                                   struct cell cell, int patch, int count,
                                                   complex_lanes *spare) {
  lanes zero;
  read_raised(site, field, cell, patch, count, spare, &zero);
  FW_UNROLL
  for (int k = 0; k < count; k++)
    spare[k] = lowered(spare[k], zero);
  return spare;
}

FW_KERNEL_INLINE void write_numbers(void *field, struct cell cell, int count, const complex_lanes *numbers) {
  lanes largest = lanes_of(0), packed[SPINOR_STORED_REALS];
  FW_UNROLL
  for (int k = 0; k < count; k++)
    largest = lanes_max(lanes_max(lanes_abs(numbers[k].re), lanes_abs(numbers[k].im)), largest);
  // The float whose last place is 2^-15 of the next power of two. The margin keeps rounding below that power.
  const word_lanes upper = ((words_of(largest * REAL(1.0001)) >> FW_MANTISSA_BITS) + 9) << FW_MANTISSA_BITS;
  FW_UNROLL
  for (int k = 0; k < count; k++)
    packed[k] = pack(numbers[k], upper);
  packed[count] = lanes_of_words(upper);
  write_cell(field, cell, packed);
}

#else

enum { SPINOR_STORED_REALS = LATTICE_SPINOR_REALS, HALF_SPINOR_STORED_REALS = LATTICE_SPINOR_REALS / 2 };

FW_KERNEL_INLINE const complex_lanes *read_numbers(const struct site *site, const void *field,
                                                   struct cell cell, int patch, int count,
                                                   complex_lanes *spare) {
  return (const complex_lanes *)read_cell(site, field, cell, patch, (lanes *)spare);
}

FW_KERNEL_INLINE const complex_lanes *read_raised(const struct site *site, const void *field,
                                                  struct cell cell, int patch, int count,
                                                  complex_lanes *spare, lanes *zero) {
  *zero = lanes_of(0);
  return read_numbers(site, field, cell, patch, count, spare);
}

FW_KERNEL_INLINE void write_numbers(void *field, struct cell cell, int count, const complex_lanes *numbers) {
  write_cell(field, cell, (const lanes *)numbers);
}

#endif

FW_KERNEL_INLINE const struct spinor *read_spinor(const struct site *site, const void *field,
                                                  struct place place, int batch, int member,
                                                  struct spinor *spare) {
  return (const struct spinor *)read_numbers(
      site, field, spinor_cell(place, SPINOR_STORED_REALS, batch, member), place.patch, 12, spare->at);
}

FW_KERNEL_INLINE void write_spinor(const struct site *site, void *field, const struct spinor *spinor) {
  write_numbers(field, spinor_cell(here(site), SPINOR_STORED_REALS, site->batch, site->member), 12,
                spinor->at);
}

FW_KERNEL_INLINE const struct spinor *read_own(const struct site *site, const void *field,
                                               struct spinor *spare) {
  return read_spinor(site, field, here(site), site->batch, site->member, spare);
}

LATTICE_ROUTINE lanes spinor_norm(const struct spinor *a) {
  lanes colours[3] = {lanes_of(0), lanes_of(0), lanes_of(0)};
  FOR_SPINOR(k) colours[k % 3] = c_add_norm(colours[k % 3], a->at[k]);
  return colours[0] + colours[1] + colours[2];
}

// <a, b>, as (re, im).
LATTICE_ROUTINE void spinor_product(lanes *product, const struct spinor *a, const struct spinor *b) {
  complex_lanes halves[2] = {c_constant(0, 0), c_constant(0, 0)};
  FOR_SPINOR(k) halves[k % 2] = c_add_product(halves[k % 2], c_conj(a->at[k]), b->at[k]);
  product[0] = halves[0].re + halves[1].re;
  product[1] = halves[0].im + halves[1].im;
}

// The sums that kernels.h lists. `add` and `shadow_field` may be NULL.
FW_KERNEL_INLINE void take_sums(const struct site *site, const struct spinor *out, const struct spinor *add,
                                const void *shadow_field, lanes *sums) {
  sums[LATTICE_OUT_OUT] = spinor_norm(out);
  if (add) {
    sums[LATTICE_ADD_ADD] = spinor_norm(add);
    spinor_product(sums + LATTICE_OUT_ADD, out, add);
  }
  if (!shadow_field)
    return;
  struct spinor spare;
  const struct spinor *shadow = read_spinor(site, shadow_field, here(site), 1, 0, &spare);
  spinor_product(sums + LATTICE_SHADOW_OUT, shadow, out);
  if (add)
    spinor_product(sums + LATTICE_SHADOW_ADD, shadow, add);
}
