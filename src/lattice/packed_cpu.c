#define LATTICE_PACKED
#include "lattice/loops_cpu.h"

#include "lattice/tables.h"
