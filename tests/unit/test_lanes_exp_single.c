#define FW_BITS 32
#include "tests/unit/lanes_exp_check.h"

#include <float.h>

TEST(exponentials_in_single_precision_equal_the_c_library) {
  check_exponentials(FLT_EPSILON);
}
