// Deals the grid's planes to the ranks.
#pragma once

#include "fdtd/scene.h"

// Sets the grid's rank, busy_ranks, slab and most_planes, so that the slabs take about equally long.
void fdtd_deal_planes(const struct fw_job *job, const struct fdtd_scene *scene, struct fdtd_grid *grid);
