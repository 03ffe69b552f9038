#define LATTICE_PACKED
#include "cuda/lattice/walk.cuh"

#include "lattice/tables.h"
