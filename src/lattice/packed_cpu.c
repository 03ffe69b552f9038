#define LATTICE_PACKED
#include "lattice/walk_cpu.h"

#include "lattice/tables.h"
