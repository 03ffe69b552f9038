#include "lattice/quarks.h"

#include <math.h>

enum { EXACT_VECTORS = 5, ITERATED_VECTORS = 6 };
enum { MOST_BATCH_ON_PACKED_LINKS = 2 }; // more members share their links so well that unpacking does not pay

size_t lattice_spinor_bytes(const struct lattice_domain *domain, int batch) {
  return lattice_array_bytes(&domain->layouts[FW_DOUBLE], batch * LATTICE_SPINOR_REALS);
}

// Sized for single precision, which a solver in half precision may fall back on.
static size_t iterated_bytes(const struct lattice_domain *domain, int batch) {
  return lattice_array_bytes(&domain->layouts[FW_SINGLE], batch * LATTICE_SPINOR_REALS);
}

static size_t faces_bytes(const struct lattice_domain *domain, int batch) {
  return lattice_faces_bytes(&domain->layouts[FW_DOUBLE], batch * LATTICE_SPINOR_REALS / 2);
}

static size_t packed_links_bytes(const struct lattice_domain *domain) {
  return lattice_field_bytes(&domain->layouts[FW_SINGLE], LATTICE_PACKED_LINK_REALS);
}

static enum fw_precision other_than(enum fw_precision precision) {
  return precision == FW_DOUBLE ? FW_SINGLE : FW_DOUBLE;
}

double lattice_quarks_bytes(const struct lattice_domain *domain, enum fw_precision precision, int batch) {
  return (double)(lattice_field_bytes(&domain->layouts[other_than(precision)], LATTICE_LINK_REALS) +
                  packed_links_bytes(domain) + EXACT_VECTORS * lattice_spinor_bytes(domain, batch) +
                  faces_bytes(domain, batch) + iterated_bytes(domain, ITERATED_VECTORS * batch + 1));
}

fw_status lattice_spinors_create(const struct lattice_domain *domain, int batch,
                                 struct lattice_spinors *spinors) {
  FW_TRY(fw_device_allocate(domain->device, &spinors->at[0], lattice_spinor_bytes(domain, batch)));
  return fw_device_allocate(domain->device, &spinors->at[1], lattice_spinor_bytes(domain, batch));
}

fw_status lattice_flux_phases(const struct lattice_domain *domain, int64_t flux, const double **phases) {
  FW_LOCAL_ARENA(arena);
  const int64_t width = domain->layouts->size[LATTICE_X], height = domain->layouts->size[LATTICE_Y],
                area = width * height;
  struct lattice_complex *table = FW_NEW(&arena, struct lattice_complex, width + height);
  for (int64_t i = 0; i < width + height; i++) {
    const int64_t units = flux % area * (i < width ? i : -width * (i - width)) % area;
    const double angle = 2 * M_PI * (double)units / (double)area;
    table[i] = (struct lattice_complex){cos(angle), sin(angle)};
  }
  *phases = NULL;
  return flux % area
             ? fw_device_upload(domain->device, phases, table, (size_t)(width + height) * sizeof *table)
             : FW_OK;
}

fw_status lattice_quarks_create(struct lattice_quarks *quarks, const struct lattice_field *field,
                                struct lattice_quark_options options) {
  struct lattice_domain *domain = field->domain;
  const struct fw_device *device = domain->device;
  *quarks = (struct lattice_quarks){options, domain};
  quarks->fields[field->precision] = field;
  quarks->fields[other_than(field->precision)] = &quarks->converted;
  const struct lattice_packed_kernels *packed =
      FW_PICK_KERNELS(lattice_packed_kernels, device->instructions, FW_SINGLE);
  quarks->pack_links = packed->pack_links;
  quarks->kernels[LATTICE_IN_HALF] = &packed->iteration;
  quarks->kernels[LATTICE_IN_SINGLE] =
      FW_PICK_KERNELS(lattice_iteration_kernels, device->instructions, FW_SINGLE);
  FW_TRY(lattice_field_create(&quarks->converted, domain, other_than(field->precision)));
  FW_TRY(fw_device_allocate(device, &quarks->packed_links, packed_links_bytes(domain)));
  FW_TRY(lattice_flux_phases(domain, options.flux, &quarks->phases));
  FW_TRY(lattice_spinors_create(domain, options.most_batch, &quarks->source));
  FW_TRY(lattice_spinors_create(domain, options.most_batch, &quarks->solution));
  FW_TRY(fw_device_allocate(device, &quarks->residual, lattice_spinor_bytes(domain, options.most_batch)));
  void **iterated[ITERATED_VECTORS] = {&quarks->work.x, &quarks->work.r, &quarks->work.p,
                                       &quarks->work.v, &quarks->work.t, &quarks->work.odd};
  for (int i = 0; i < ITERATED_VECTORS; i++)
    FW_TRY(fw_device_allocate(device, iterated[i], iterated_bytes(domain, options.most_batch)));
  FW_TRY(fw_device_allocate(device, &quarks->work.shadow, iterated_bytes(domain, 1)));
  FW_TRY(fw_device_allocate(device, &quarks->faces, faces_bytes(domain, options.most_batch)));
  FW_TRY(fw_device_allocate(device, &quarks->scalars, LATTICE_MOST_BATCH * sizeof *quarks->scalars));
  return fw_staging_allocate(device, &quarks->host_scalars, LATTICE_MOST_BATCH * sizeof *quarks->scalars);
}

fw_status lattice_quarks_follow_links(struct lattice_quarks *quarks) {
  quarks->are_links_packed = false;
  return lattice_copy_field(&quarks->converted, quarks->fields[other_than(quarks->converted.precision)]);
}

static bool takes_packed_links(enum lattice_storage storage, int batch) {
  return storage == LATTICE_IN_HALF && batch <= MOST_BATCH_ON_PACKED_LINKS;
}

fw_status lattice_ready_hops(struct lattice_quarks *quarks, enum lattice_storage storage, int batch) {
  if (quarks->are_links_packed || !takes_packed_links(storage, batch))
    return FW_OK;
  quarks->are_links_packed = true;
  const struct lattice_field *single = quarks->fields[FW_SINGLE];
  const int *stored = single->layout->stored;
  const struct lattice_region with_ghosts = {0, 0, stored[LATTICE_Z], stored[LATTICE_T], 1, 1};
  return lattice_run_on(quarks->pack_links, lattice_launch_on_links(single), with_ghosts,
                        &(struct lattice_conversion){quarks->packed_links, single->links});
}

struct lattice_quark_links lattice_quark_links_in(const struct lattice_quarks *quarks,
                                                  enum fw_precision precision) {
  return (struct lattice_quark_links){quarks->fields[precision]->links, quarks->phases,
                                      quarks->options.is_antiperiodic, exp(quarks->lift), exp(-quarks->lift)};
}

static enum fw_precision precision_of(enum lattice_storage storage) {
  return storage == LATTICE_IN_DOUBLE ? FW_DOUBLE : FW_SINGLE;
}

struct lattice_launch lattice_launch_on_spinors(const struct lattice_quarks *quarks,
                                                enum lattice_storage storage, int parity, int batch) {
  return lattice_launch_on(quarks->domain, precision_of(storage), parity, batch);
}

fw_status lattice_hop(struct lattice_quarks *quarks, enum lattice_storage storage,
                      struct lattice_launch launch, struct lattice_hop hop) {
  hop.field = lattice_quark_links_in(quarks, precision_of(storage));
  hop.faces = quarks->faces;
  if (takes_packed_links(storage, launch.batch))
    hop.packed_links = quarks->packed_links;
  return lattice_share_and_hop(quarks->domain,
                               storage == LATTICE_IN_DOUBLE ? &quarks->domain->exact->hop
                                                            : &quarks->kernels[storage]->hop,
                               launch, &hop);
}

fw_status lattice_apply_schur(struct lattice_quarks *quarks, struct lattice_schur schur, void *out, void *in,
                              void *odd, const void *shadow, bool takes_sums) {
  FW_TRY(lattice_hop(quarks, schur.storage, lattice_launch_on_spinors(quarks, schur.storage, 1, schur.batch),
                     (struct lattice_hop){odd, in, .factor = schur.kappa, .is_adjoint = schur.is_adjoint}));
  struct lattice_launch launch = lattice_launch_on_spinors(quarks, schur.storage, 0, schur.batch);
  launch.partials = takes_sums ? quarks->domain->partials : NULL;
  return lattice_hop(quarks, schur.storage, launch,
                     (struct lattice_hop){out, odd, in, .shadow = shadow, .factor = -schur.kappa,
                                          .is_adjoint = schur.is_adjoint});
}

fw_status lattice_combine(struct lattice_quarks *quarks, int parity, int batch,
                          struct lattice_combination combination, lattice_sums *sums) {
  struct lattice_launch launch = lattice_launch_on_spinors(quarks, LATTICE_IN_DOUBLE, parity, batch);
  launch.partials = sums ? quarks->domain->partials : NULL;
  FW_TRY(quarks->domain->exact->combine(&launch, &combination));
  return sums ? lattice_member_sums(quarks->domain, &launch, sums) : FW_OK;
}
