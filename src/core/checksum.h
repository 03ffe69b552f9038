// A checksum that does not depend on how an array is cut up: the wrapping sum of its pieces' values is the
// whole's.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Of `count` words of 1, 4 or 8 bytes, the first of which is number `first` in the whole array.
uint64_t fw_checksum(const void *words, size_t word_bytes, int64_t first, int64_t count);

// The same for whole rows of 4-byte words, at the speed of memory. It misses a reordering within a row.
uint64_t fw_row_checksum(const void *rows, size_t row_bytes, int64_t first_row, int64_t count);
