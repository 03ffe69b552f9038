// Numbers in 16 bits, for the solver's iteration in single precision.
//
// A packed number is the lower half of a float's bits. The upper half is the same for a whole spinor, or for
// all links, so that unpacking takes no conversion: it joins the halves, and subtracts the float that stands
// for zero.
#pragma once

#include "lattice/su3.h"

#ifdef __CUDACC__
typedef uint32_t word_lanes;
#else
typedef uint32_t word_lanes __attribute__((vector_size(FW_LANES * 4)));
#endif

enum { PACKED_ZERO = 0x8000, PACKED_MASK = 0xffff };

FW_KERNEL_INLINE word_lanes words_of(lanes value) {
  return (word_lanes)lanes_to_bits(value);
}

FW_KERNEL_INLINE lanes lanes_of_words(word_lanes words) {
  return lanes_from_bits((lane_bits)words);
}

FW_KERNEL_INLINE lanes packed_zero(word_lanes upper) {
  return lanes_of_words(upper + PACKED_ZERO);
}

FW_KERNEL_INLINE lanes pack(complex_lanes z, word_lanes upper) {
  const lanes zero = packed_zero(upper);
  return lanes_of_words((words_of(z.re + zero) & PACKED_MASK) | words_of(z.im + zero) << 16);
}

// Both reals come out too large by packed_zero(upper).
FW_KERNEL_INLINE complex_lanes unpack_raised(lanes packed, word_lanes upper) {
  const word_lanes pair = words_of(packed);
  return c_of(lanes_of_words((pair & PACKED_MASK) | upper), lanes_of_words((pair >> 16) + upper));
}

FW_KERNEL_INLINE complex_lanes lowered(complex_lanes z, lanes zero) {
  return c_of(z.re - zero, z.im - zero);
}

// The last place of 256 is 2^-15, so the elements of links reach from -1 to just below 1.
FW_KERNEL_INLINE word_lanes upper_of_links(void) {
  return words_of(lanes_of(256));
}

FW_KERNEL_INLINE struct cell packed_link_cell(const struct site *site, struct place place, int mu) {
  return cell_in_array(site, place, 2 * mu + place.parity, LATTICE_PACKED_LINK_REALS);
}

FW_KERNEL_INLINE void pack_links_at(const struct site *site, const struct lattice_conversion *with,
                                    lanes *sums) {
  const lanes most = lanes_of(1 - REAL(0x1p-15));
  struct matrix u;
  read_link(&u, site, with->in, here(site), site->member / 2);
  lanes packed[LATTICE_PACKED_LINK_REALS];
  FW_UNROLL
  for (int k = 0; k < LATTICE_PACKED_LINK_REALS; k++) {
    const complex_lanes z = u.at[k / 3][k % 3];
    packed[k] = pack(c_of(lanes_min(z.re, most), lanes_min(z.im, most)), upper_of_links());
  }
  write_cell(with->out, packed_link_cell(site, here(site), site->member / 2), packed);
}

FW_KERNEL_INLINE void read_packed_link(struct matrix *u, const struct site *site, const void *links,
                                       struct place place, int mu) {
  lanes spare[LATTICE_PACKED_LINK_REALS];
  const lanes *packed = read_cell(site, links, packed_link_cell(site, place, mu), place.patch, spare);
  FW_UNROLL
  for (int k = 0; k < LATTICE_PACKED_LINK_REALS; k++)
    u->at[k / 3][k % 3] = lowered(unpack_raised(packed[k], upper_of_links()), packed_zero(upper_of_links()));
  complete(u);
}
