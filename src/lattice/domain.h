// A rank's block of the lattice, and how kernels run on it: alone, or for their sums.
#pragma once

#include "core/halo.h"
#include "lattice/kernels.h"

struct lattice_domain {
  const struct fw_device *device;
  int ranks[LATTICE_AXES], position[LATTICE_AXES];
  struct lattice_layout layouts[2]; // by precision
  struct lattice_patches patches[2];
  int most_batch;

  // From lattice_domain_create on.
  struct fw_stream *stream;
  const struct lattice_exact_kernels *exact;
  double *partials, *folded;       // on the device
  double *plane_sums, *all_planes; // on the host
  struct lattice_known_halo *halos;
  int64_t halo_count;
  bool was_backward;
};

// The ranks along z and t that leave the least to exchange. False where there are too many for the lattice.
bool lattice_choose_split(const int size[LATTICE_AXES], int ranks, int split[2]);

// Takes no memory. Blocks differ by one plane at most, and rank 0 has a largest one.
void lattice_domain_plan(struct lattice_domain *domain, const struct fw_device *device,
                         const int size[LATTICE_AXES], const int split[2], int rank);
double lattice_domain_bytes(const struct lattice_domain *domain);
fw_status lattice_domain_create(struct lattice_domain *domain);

double lattice_volume(const struct lattice_domain *domain);
int lattice_rank_beside(const struct lattice_domain *domain, int dz, int dt);

// Over all owned sites, without sums.
struct lattice_launch lattice_launch_on(struct lattice_domain *domain, enum fw_precision precision,
                                        int parity, int batch);

// The region may be empty.
fw_status lattice_run_on(lattice_kernel *kernel, struct lattice_launch launch, struct lattice_region region,
                         const void *operands);

// The rest is collective.
typedef double lattice_sums[LATTICE_SUMS];

// The sums that the latest kernel left in domain->partials, for each member.
fw_status lattice_member_sums(struct lattice_domain *domain, const struct lattice_launch *launch,
                              lattice_sums *sums);

// Runs a kernel, and adds its sums over members in an order that no split changes: into `total`, and where
// `slices` is given, on to those of each global t.
fw_status lattice_sum(struct lattice_domain *domain, lattice_kernel *kernel, struct lattice_launch launch,
                      const void *operands, lattice_sums *slices, lattice_sums total);
