#include "nbody/marsaglia.h"

#include "core/checksum.h"

static uint32_t stir(int64_t seed, int word) {
  return (uint32_t)(fw_checksum(&seed, sizeof seed, word, 1) >> 32);
}

struct nbody_random nbody_seed_random(enum nbody_generator generator, int64_t seed) {
  static const uint32_t standard[4] = {19710211, 20081010, 123456789, 380116160};
  // The multiply-with-carry halves stick at multiples of these, and the shift register at 0.
  static const uint32_t moduli[4] = {0x9068FFFF, 0x464FFFFF, UINT32_MAX, UINT32_MAX};
  uint32_t words[4];
  for (int i = 0; i < 4; i++)
    words[i] = seed == 1 ? standard[i] : 1 + stir(seed, i) % (moduli[i] - 1);
  return (struct nbody_random){generator, words[0], words[1], words[2], words[3]};
}

static uint32_t multiply_with_carry(struct nbody_random *random) {
  random->z = 36969 * (random->z & 65535) + (random->z >> 16);
  random->w = 18000 * (random->w & 65535) + (random->w >> 16);
  return (random->z << 16) + (random->w & 65535);
}

static uint32_t congruential(struct nbody_random *random) {
  return random->jcong = 69069 * random->jcong + 1234567;
}

static uint32_t shift_register(struct nbody_random *random) {
  random->jsr ^= random->jsr << 13;
  random->jsr ^= random->jsr >> 17;
  return random->jsr ^= random->jsr << 5;
}

uint32_t nbody_next_word(struct nbody_random *random) {
  switch (random->generator) {
  case NBODY_MWC:
    return multiply_with_carry(random);
  case NBODY_CONG:
    return congruential(random);
  case NBODY_SHR3:
    return shift_register(random);
  default:
    return (multiply_with_carry(random) ^ congruential(random)) + shift_register(random);
  }
}

double nbody_uniform(struct nbody_random *random) {
  return (nbody_next_word(random) + 0.5) * 0x1p-32;
}
