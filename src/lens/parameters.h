#pragma once

#include "io/keys.h"

extern const struct fw_key lens_keys[];

// Of the words of `maps`, as bits.
enum { LENS_DEFAULT_MAP_WORDS = 0x1f, LENS_ONE_PLANE_MAP_WORDS = 0x60 };
