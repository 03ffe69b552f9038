# One rank of 16 threads, and 16 ranks of one.
- &lens
  name: lens maps, threads
  device: cpu
  threads: 16
  case: "{reference}/lens/a2744/best.par grid.size=16384 grid.x=[-100,100] grid.y=[-100,100] maps=[alpha,kappa,gamma,mu]"
- {<<: *lens, name: "lens maps, ranks", threads: 1, ranks: 16}
- &blackhole
  name: black-hole image, threads
  device: cpu
  threads: 16
  case: "{config}/bench/blackhole_k.yaml"
- {<<: *blackhole, name: "black-hole image, ranks", threads: 1, ranks: 16}
- &fdtd
  name: fdtd, threads
  device: cpu
  threads: 16
  case: "{config}/bench/fdtd_body.yaml --steps 8"
- {<<: *fdtd, name: "fdtd, ranks", threads: 1, ranks: 16}
- &leapfrog
  name: leapfrog, threads
  device: cpu
  threads: 16
  case: "{config}/bench/nbody_leapfrog.yaml bodies.count=32768"
- {<<: *leapfrog, name: "leapfrog, ranks", threads: 1, ranks: 16}
- &hermite
  name: hermite, threads
  device: cpu
  threads: 16
  case: "{config}/bench/nbody_hermite.yaml --steps 96"
- {<<: *hermite, name: "hermite, ranks", threads: 1, ranks: 16}
- &lattice
  name: lattice, threads
  device: cpu
  threads: 16
  case: "{config}/bench/lattice_hops.yaml quarks.batch=1"
- {<<: *lattice, name: "lattice, ranks", threads: 1, ranks: 16}
