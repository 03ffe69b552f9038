// Short cuts for the numbers that fill tables. They give what the C library gives, many times sooner.
#pragma once

#include "io/text.h"

enum { FW_DECIMAL_ROOM = 40 };

// Prints as "%.12g" does, and returns the end. It may write to all of FW_DECIMAL_ROOM, and adds no zero byte.
char *fw_print_decimal(char *to, double value);

// False for all but an optional minus and up to 15 digits, with at most one point among them.
bool fw_parse_plain_decimal(struct fw_span span, double *value);
