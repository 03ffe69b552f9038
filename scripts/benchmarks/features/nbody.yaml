# Sizes are [bodies, end_time], or the bodies alone. A fixed step is 1/1024.
best:
  double:
    cpu: "{config}/bench/nbody_leapfrog.yaml"
    gpu: "{config}/bench/nbody_leapfrog.yaml bodies.count=131072"
  single:
    cpu: "{config}/bench/nbody_leapfrog.yaml precision=single"
    gpu: "{config}/bench/nbody_leapfrog.yaml bodies.count=131072 precision=single"
  hermite double:
    cpu: "{config}/bench/nbody_hermite.yaml softening=0.02 bodies.count=16384 --steps 32"
    gpu: "{config}/bench/nbody_hermite.yaml softening=0.02 --steps 64"
  hermite single:
    cpu: "{config}/bench/nbody_hermite.yaml softening=0.02 bodies.count=16384 precision=single --steps 32"
    gpu: "{config}/bench/nbody_hermite.yaml softening=0.02 precision=single --steps 64"
features:
  - &double
    name: leapfrog, king
    best: double
    case: "{config}/bench/nbody_leapfrog.yaml bodies.model=king bodies.count={n} end_time={m}"
    cpu: [[53, 0.1], [3481, 0.1], [11003, 0.1]]
    gpu: [[53, 0.1], [31627, 0.1], [100003, 0.1]]
  - name: rk4, single, plummer
    best: single
    case: "{config}/bench/nbody_leapfrog.yaml integrator=rk4 precision=single bodies.count={n} end_time={m}"
    cpu: &twice_cpu [[53, 0.05], [3481, 0.05], [11003, 0.05]]
    gpu: &twice_gpu [[53, 0.05], [31627, 0.05], [100003, 0.05]]
  - name: heun, negexp, ball
    best: double
    case: >-
      {config}/bench/nbody_leapfrog.yaml integrator=heun law=negexp softening=null
      bodies.model=ball bodies.generator=kiss bodies.count={n} end_time={m}
    cpu: *twice_cpu
    gpu: *twice_gpu
  - <<: *double
    name: symplectic-euler, negexp, single, box
    best: single
    case: >-
      {config}/bench/nbody_leapfrog.yaml integrator=symplectic-euler law=negexp softening=null precision=single
      bodies.model=box bodies.velocities=random bodies.count={n} end_time={m}
  - <<: *double
    name: euler, force from the potential
    case: "{config}/bench/nbody_leapfrog.yaml integrator=euler force_from=potential bodies.count={n} end_time={m}"
  - name: leapfrog, force from the potential of negexp
    best: double
    case: >-
      {config}/bench/nbody_leapfrog.yaml force_from=potential law=negexp softening=null
      bodies.count={n} end_time={m}
    cpu: *twice_cpu
    gpu: *twice_gpu
  - &hermite
    name: hermite, unsoftened, king
    best: hermite double
    case: "{config}/bench/nbody_hermite.yaml bodies.model=king bodies.count={n} end_time={m}"
    cpu: [[53, 0.125], [3001, 0.125], [8009, 0.125]]
    gpu: [[153, 0.125], [21001, 0.125], [56003, 0.125]]
  - <<: *hermite
    name: hermite, single
    best: hermite single
    case: "{config}/bench/nbody_hermite.yaml precision=single softening=0.004 bodies.count={n} end_time={m}"
  - <<: *hermite
    name: hermite, negexp
    case: "{config}/bench/nbody_hermite.yaml law=negexp length=0.01 bodies.count={n} end_time={m}"

  # A sum of the potential also takes every pair, so it counts as N^2 interactions.
  - name: forces and energies of a model
    best: single
    case: "{config}/bench/nbody_leapfrog.yaml precision=single end_time=0 bodies.count={n}"
    work: [n, n, 3] # the model's scale, the forces and the energy
    cpu: [53, 28463, 90001]
    gpu: [53, 260003, 822007]
  - name: forces and energies of a table
    best: double
    case: "{config}/bench/nbody_leapfrog.yaml bodies={table} softening=0 end_time=0"
    rows: n
    columns: {m: [0.1, 1.1], x: [-1, 1], y: [-1, 1], z: [-1, 1], vx: [-0.7, 0.7], vy: [-0.7, 0.7], vz: [-0.7, 0.7]}
    work: [n, n, 2]
    cpu: [53, 24359, 77003]
    gpu: [53, 126499, 400009]
  - name: an output at every step
    best: double
    case: "{config}/bench/nbody_leapfrog.yaml output_every=0.0009765625 bodies.count={n} end_time={m}"
    work: [/timing/work, 2]
    cpu: [[53, 0.1], [2459, 0.1], [7789, 0.1]]
    gpu: [[53, 0.1], [22367, 0.1], [70709, 0.1]]
  - <<: *double
    name: a snapshot at every fourth step
    case: >-
      {config}/bench/nbody_leapfrog.yaml output_every=0.00390625 snapshots=true bodies.count={n} end_time={m}
    work: [/timing/work, 1.25]

  # Only the pairs with the nine masses count.
  - &particles
    name: test particles, leapfrog
    best: double
    case: "{config}/bench/nbody_leapfrog.yaml bodies={table} softening=0.2 end_time={m}"
    rows: n
    head:
      - 1,1,0,0,0,0,0,0
      - 2,1e-7,0.4,0,0,0,1.58,0
      - 3,2e-6,0,0.7,0,-1.2,0,0
      - 4,3e-6,-1,0,0,0,-1,0
      - 5,3e-7,0,-1.5,0,0.82,0,0
      - 6,1e-3,5.2,0,0,0,0.44,0
      - 7,3e-4,0,9.5,0,-0.32,0,0
      - 8,4e-5,-19,0,0,0,-0.23,0
      - 9,5e-5,0,-30,0,0.18,0,0
    columns: {m: [0, 0], x: [1.5, 2.5], y: [-1, 1], z: [-0.1, 0.1], vx: [-0.2, 0.2], vy: [0.6, 0.7], vz: [0, 0.1]}
    work: [/timing/steps/body_steps, 9]
    cpu: [[53, 1], [10007, 5], [100003, 5]]
    gpu: [[53, 1], [20011, 200], [200003, 200]]
  - <<: *particles
    name: test particles, hermite
    best: hermite double
    case: "{config}/bench/nbody_hermite.yaml bodies={table} output_every=4 end_time={m}"
    cpu: [[53, 1], [10007, 12], [100003, 12]]
    gpu: [[153, 1], [20011, 200], [200003, 200]]

  # A step of these waits for the one before, whatever the device could do meanwhile.
  - name: three bodies, leapfrog
    best: double
    case: "{config}/nbody/three_bodies.yaml integrator=leapfrog eta=null step=1e-6 end_time={n}"
    cpu: [0.001, 1, 10]
    gpu: [0.001, 1, 10]
  - name: a thousand bodies, hermite
    best: hermite double
    case: "{config}/bench/nbody_hermite.yaml bodies.count=1009 softening=0.004 end_time={n}"
    cpu: [0.001, 1, 10]
    gpu: [0.001, 4, 40]
