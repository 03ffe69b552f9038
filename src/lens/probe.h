// The exact field at any positions, on demand: what searches on the host ask the device for.
#pragma once

#include "lens/analysis_kernels.h"
#include "lens/term_list.h"

enum {
  LENS_MOST_SITES = 1 << 16,      // in a batch
  LENS_FEWEST_SHARED_SITES = 400, // that threads are worth waking for
  LENS_MOST_PROBES = 4,
};

// A question and its answer.
struct lens_site {
  double x, y, nearness;
  double radius; // of the disc that `slack` and `curvature` are for
  double alpha_x, alpha_y, kappa, gamma1, gamma2, time;
  double slack, curvature;
};

// How much of a site is answered. The rest is left undefined.
enum lens_answer {
  LENS_HESSIAN_ALONE, // kappa and gamma
  LENS_ALL_FIELDS,
  LENS_FIELDS_AND_BOUNDS,
};

struct lens_probe {
  const struct fw_device *device;
  struct fw_stream *stream;
  struct lens_terms terms;         // on the host, for Dls/Ds = 1
  struct lens_envelope *envelopes; // of those that have a centre; an NFW halo has several
  double *staged, *on_device;      // the sites' columns
  struct lens_point_list points;
  struct lens_disc_list discs;
  double work; // halos times sites, so far
};

// That can work side by side: a GPU answers some while the host thinks about another's answers.
FW_INLINE int lens_most_probes(const struct fw_device *device) {
  return device->is_gpu ? LENS_MOST_PROBES : 1;
}

size_t lens_probe_bytes(const struct lens_model *model);

// For this model, or any other with the same profiles.
fw_status lens_probe_create(struct lens_probe *probe, const struct fw_device *device,
                            const struct lens_model *model);
fw_status lens_probe_load(struct lens_probe *probe, const struct lens_model *model);

// A batch of `count` sites: each is asked, all are started, and each has its answer once the probe's stream
// has been waited for. Threads may ask and take answers side by side.
void lens_probe_ask(struct lens_probe *probe, int64_t count, int64_t index, struct lens_site site);
fw_status lens_probe_start(struct lens_probe *probe, int64_t count, enum lens_answer answer);
struct lens_site lens_probe_answer(const struct lens_probe *probe, int64_t count, int64_t index);

// All three, for any number of sites.
fw_status lens_probe_sites(struct lens_probe *probe, struct lens_site *sites, int64_t count,
                           enum lens_answer answer);

double lens_site_determinant(const struct lens_site *site);
