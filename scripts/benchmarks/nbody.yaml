# The masses of the tables are unequal, as a cluster's are.
- &double
  name: leapfrog 1024 double
  device: gpu
  case: "{config}/bench/nbody_leapfrog.yaml bodies={table} G=1e-5"
  rows: 1024
  columns: {m: [0.1, 1.1], x: [-1, 1], y: [-1, 1], z: [-1, 1], vx: [-0.7, 0.7], vy: [-0.7, 0.7], vz: [-0.7, 0.7]}
- &single
  <<: *double
  name: leapfrog 1024 single
  case: "{config}/bench/nbody_leapfrog.yaml bodies={table} G=1e-5 precision=single"
- {<<: *double, name: leapfrog 3 double, rows: 3}
- {<<: *single, name: leapfrog 100 single, rows: 100}
- {<<: *double, name: leapfrog 100 double, rows: 100}
- {<<: *single, name: leapfrog 1100 single, rows: 1100}
- {<<: *double, name: leapfrog 1100 double, rows: 1100}
- {<<: *single, name: leapfrog 5000 single, rows: 5000}
- {<<: *double, name: leapfrog 5000 double, rows: 5000}
- {<<: *single, name: leapfrog 16384 single, rows: 16384}
- {<<: *double, name: leapfrog 16384 double, rows: 16384}
- {<<: *single, name: leapfrog 100003 single, rows: 100003}
- {<<: *double, name: leapfrog 100003 double, rows: 100003}
- {<<: *single, name: leapfrog 262144 single, rows: 262144}
- {<<: *double, name: leapfrog 262144 double, rows: 262144}
- {<<: *single, name: leapfrog 3 single 1 core, rows: 3, device: cpu, threads: 1}
- {<<: *double, name: leapfrog 3 double 1 core, rows: 3, device: cpu, threads: 1}
- {<<: *single, name: leapfrog 100 single 1 core, rows: 100, device: cpu, threads: 1}
- {<<: *double, name: leapfrog 100 double 1 core, rows: 100, device: cpu, threads: 1}
- {<<: *single, name: leapfrog 16384 single 1 core, rows: 16384, device: cpu, threads: 1}
- {<<: *double, name: leapfrog 16384 double 1 core, rows: 16384, device: cpu, threads: 1}
- {<<: *double, name: leapfrog 3 double all cores, rows: 3, device: cpu}
- {<<: *double, name: leapfrog 16384 double all cores, rows: 16384, device: cpu}
# The warm-up and three samples of 12288 steps are the run to its end_time.
- {name: hermite 65536 double, device: gpu, case: "{config}/bench/nbody_hermite.yaml --steps 12288"}
- {name: hermite 65536 double softened, device: gpu, case: "{config}/bench/nbody_hermite.yaml softening=0.0039"}
- {name: hermite 65536 single softened, device: gpu, case: "{config}/bench/nbody_hermite.yaml precision=single softening=0.0039"}
- {name: hermite 16384 double all cores, device: cpu, case: "{config}/bench/nbody_hermite.yaml bodies.count=16384"}
