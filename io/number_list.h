// Numbers in one word of a command line, as in 800x600 or 0,2.5.
#pragma once

#include <stdbool.h>

// Whether the text is exactly `count` numbers.
bool fw_parse_numbers(const char *text, char separator, double *values, int count);
