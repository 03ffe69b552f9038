#include "io/number_list.h"

#include "io/text.h"

#include <string.h>

bool fw_parse_numbers(const char *text, char separator, double *values, int count) {
  for (int i = 0; i < count; i++) {
    const char *end = strchrnul(text, i < count - 1 ? separator : 0);
    if (!fw_parse_number(fw_trim((struct fw_span){text, (size_t)(end - text)}), &values[i]))
      return false;
    text = end + (*end != 0);
  }
  return true;
}
