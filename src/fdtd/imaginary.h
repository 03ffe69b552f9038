// The imaginary unit in double precision: that of <complex.h> is a float.
#pragma once

#include <complex.h>

#define FDTD_I CMPLX(0, 1)
