#include "core/checksum.h"

#include "core/counts.h"

#include <string.h>

// Each word is keyed by its place and stirred by SplitMix64's finaliser.
FW_INLINE uint64_t sum_words(const char *bytes, size_t word_bytes, int64_t first, int64_t count) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t z = 0;
    memcpy(&z, bytes + (size_t)i * word_bytes, word_bytes);
    z += (uint64_t)(first + i + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    sum += z ^ z >> 31;
  }
  return sum;
}

static uint64_t sum_run(const char *words, size_t word_bytes, int64_t first, int64_t count) {
  if (word_bytes == 8)
    return sum_words(words, 8, first, count);
  return word_bytes == 4 ? sum_words(words, 4, first, count) : sum_words(words, 1, first, count);
}

uint64_t fw_checksum(const void *words, size_t word_bytes, int64_t first, int64_t count) {
  enum { RUN = 1 << 16 };
  if (count <= 4 * RUN)
    return sum_run(words, word_bytes, first, count);
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int64_t done = 0; done < count; done += RUN)
    sum += sum_run((const char *)words + (size_t)done * word_bytes, word_bytes, first + done,
                   fw_min(RUN, count - done));
  return sum;
}

uint64_t fw_row_checksum(const void *rows, size_t row_bytes, int64_t first_row, int64_t count) {
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if ((size_t)count * row_bytes > 1000000)
  for (int64_t row = 0; row < count; row++) {
    const char *bytes = (const char *)rows + (size_t)row * row_bytes;
    uint64_t of_row = 0;
    for (size_t at = 0; at < row_bytes; at += sizeof(uint32_t)) {
      uint32_t word = 0;
      memcpy(&word, bytes + at, sizeof word);
      of_row += word;
    }
    sum += sum_words((const char *)&of_row, sizeof of_row, first_row + row, 1);
  }
  return sum;
}
