#define LATTICE_PACKED
#include "cuda/lattice/loops.cuh"

#include "lattice/tables.h"
