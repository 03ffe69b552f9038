#define FW_BITS 64
#include "tests/unit/lanes_exp_check.h"

#include <float.h>

TEST(exponentials_in_double_precision_equal_the_c_library) {
  check_exponentials(DBL_EPSILON);
}
