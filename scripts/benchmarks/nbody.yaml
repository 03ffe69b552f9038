- {name: leapfrog 3 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=3 precision=double"}
- {name: leapfrog 100 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100 precision=single"}
- {name: leapfrog 100 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100 precision=double"}
- {name: leapfrog 1024 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=1024 precision=single"}
- {name: leapfrog 1100 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=1100 precision=single"}
- {name: leapfrog 1024 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=1024 precision=double"}
- {name: leapfrog 1100 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=1100 precision=double"}
- {name: leapfrog 5000 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=5000 precision=single"}
- {name: leapfrog 5000 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=5000 precision=double"}
- {name: leapfrog 16384 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=16384 precision=single"}
- {name: leapfrog 16384 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=16384 precision=double"}
- {name: leapfrog 100003 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100003 precision=single"}
- {name: leapfrog 100003 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100003 precision=double"}
- {name: leapfrog 262144 single, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=262144 precision=single"}
- {name: leapfrog 262144 double, device: gpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=262144 precision=double"}
- {name: hermite 65536 double, device: gpu, case: "{config}/bench/nbody_hermite.yaml bodies.count=65536"}
- {name: hermite 65536 single softened, device: gpu, case: "{config}/bench/nbody_hermite.yaml precision=single softening=0.0039"}
- {name: leapfrog 3 single 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=3 precision=single"}
- {name: leapfrog 3 double 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=3 precision=double"}
- {name: leapfrog 100 single 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100 precision=single"}
- {name: leapfrog 100 double 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=100 precision=double"}
- {name: leapfrog 16384 single 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=16384 precision=single"}
- {name: leapfrog 16384 double 1 core, device: cpu, threads: 1, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=16384 precision=double"}
- {name: leapfrog 16384 double all cores, device: cpu, case: "{config}/bench/nbody_leapfrog.yaml bodies.count=16384"}
- {name: hermite 16384 double all cores, device: cpu, case: "{config}/bench/nbody_hermite.yaml bodies.count=16384"}
- name: leapfrog 16384 double, unequal masses
  device: gpu
  case: "{config}/bench/nbody_leapfrog.yaml bodies={table} G=1e-4"
  rows: 16384
  columns: {m: [0.1, 1.1], x: [-1, 1], y: [-1, 1], z: [-1, 1], vx: [-0.7, 0.7], vy: [-0.7, 0.7], vz: [-0.7, 0.7]}
