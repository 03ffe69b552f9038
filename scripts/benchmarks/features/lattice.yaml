# n is each extent, and m the number of updates or configurations.
#
# Without quarks, a link update is the unit, and other work counts as many as it takes staple sums or moves
# a link update's bytes. With quarks the unit is the hops' flop: 660 a site for each hop of each source, and
# four hops for each iteration that the run reports. Those depend on kappa and hardly on n.
best:
  single:
    cpu: "{config}/bench/lattice_gauge.yaml size=[16,16,16,16]"
    gpu: "{config}/bench/lattice_gauge.yaml"
  double:
    cpu: "{config}/bench/lattice_gauge.yaml size=[16,16,16,16] precision=double"
    gpu: "{config}/bench/lattice_gauge.yaml precision=double"
  propagator:
    part: solve
    cpu: "{config}/bench/lattice_quarks.yaml size=[16,16,8,8] update.thermalize=3 quarks.kappa=0.14"
    gpu: "{config}/bench/lattice_quarks.yaml size=[32,32,16,16] update.thermalize=3 quarks.kappa=0.14"
features:
  - &sweeps
    name: heat bath, single
    best: single
    case: "{config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] update.thermalize=0 update.count={m}"
    cpu: [[2, 2], [10, 25], [22, 11]]
    gpu: [[2, 2], [22, 90], [38, 100]]
  - <<: *sweeps
    name: heat bath, double, small beta
    best: double
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] precision=double beta=0.9
      "update={thermalize: 0, count: {m}, overrelaxation: 1}"
  - <<: *sweeps
    name: Metropolis with a twist, single
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] twist=0.7 update.algorithm=metropolis
      update.thermalize=0 update.count={m}
  - &halved
    name: over-relaxation with a twist, double
    best: double
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] precision=double twist=0.7
      update.algorithm=overrelaxation update.thermalize=0 update.count={m}
    cpu: [[2, 2], [10, 14], [22, 6]]
    gpu: [[2, 2], [22, 54], [38, 60]]
  - <<: *sweeps
    name: quenched HMC, Omelyan, single
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}]
      "update={algorithm: hmc, steps: 2, length: 0.02, thermalize: {m}, unchecked: {m}, count: 1}"
    work: [n, n, n, n, m, 4, 5] # five forces
  - <<: *halved
    name: quenched HMC, leapfrog, double
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] precision=double
      "update={algorithm: hmc, integrator: leapfrog, steps: {m}, length: 0.5, thermalize: 3, count: 1}"
    work: [n, n, n, n, m, 4, 4] # a force for each step of four trajectories
  - <<: *sweeps
    name: flow, single
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] update=null
      "measure.flow={step: 0.01, until: {m}e-2}"
    work: [n, n, n, n, m, 4, 4] # three forces and the clover field
  - <<: *halved
    name: Wilson loops, double
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] precision=double measure.wilson_loops=[2,2]
      "update={overrelaxation: 0, thermalize: 0, count: {m}}"
    work: [n, n, n, n, m, 16] # a sweep, and four loops in three directions
  - &saved
    name: NERSC files, single
    best: single
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] update.thermalize=0 update.count={m}
      save.every=1
    cpu: [[2, 2], [10, 14], [22, 6]]
    gpu: [[2, 2], [14, 8], [26, 7]]
  - <<: *saved
    name: ILDG files, double
    best: double
    case: >-
      {config}/bench/lattice_gauge.yaml size=[{n},{n},{n},{n}] update.thermalize=0 update.count={m}
      precision=double save.every=1 save.format=ildg
    cpu: [[2, 2], [10, 7], [22, 3]]
    gpu: [[2, 2], [14, 5], [26, 4]]
  - &solves
    name: pion at two kappas, double
    best: propagator
    case: >-
      {config}/bench/lattice_quarks.yaml size=[{n},{n},{n},{n}] update.thermalize=3 update.count={m}
      precision=double quarks.kappa=[0.13,0.14] measure.pion.fit=[0,1]
    work: [n, n, n, n, m, 660, 4, 24, 30]
    cpu: [[2, 1], [6, 2], [10, 3]]
    gpu: [[2, 1], [14, 7], [26, 6]]
  - <<: *solves
    name: charged pion by CG, periodic
    case: >-
      {config}/bench/lattice_quarks.yaml size=[{n},{n},{n},{n}] update.thermalize=3 update.count={m}
      "quarks={kappa: 0.13, solver: cg, flux: 2, time_boundary: periodic}"
      "measure.pion={fit: [0, 1], antiquark_flux: -1}"
    work: [n, n, n, n, m, 660, 4, 24, 57]
    cpu: [[2, 1], [6, 1], [10, 1]]
    gpu: [[2, 1], [14, 4], [26, 3]]
  - <<: *solves
    name: condensate, iterating in single
    case: >-
      {config}/bench/lattice_quarks.yaml size=[{n},{n},{n},{n}] update.thermalize=3 update.count={m}
      quarks.kappa=0.14 quarks.iterate_in=single measure.condensate.vectors=19
    work: [n, n, n, n, m, 660, 4, 19, 37]
  - <<: *solves
    name: two-flavour HMC with Hasenbusch, double
    case: >-
      {config}/bench/lattice_quarks.yaml size=[{n},{n},{n},{n}] start=hot beta=5.6 precision=double
      quarks.kappa=0.2 "update={algorithm: hmc, hasenbusch: 0.18, steps: 3, length: 0.03, thermalize: 0, count: {m}}"
    work: [n, n, n, n, m, 660, 4, 31, 17]
