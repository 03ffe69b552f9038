# n is the resolution and m the time at which a run stops, so the work goes as the fourth power of n in three dimensions.
best:
  single:
    cpu: "{config}/bench/fdtd_body.yaml resolution=256 --steps 16"
    gpu: "{config}/bench/fdtd_body.yaml"
  double:
    cpu: "{config}/bench/fdtd_body.yaml resolution=256 precision=double --steps 16"
    gpu: "{config}/bench/fdtd_body.yaml precision=double"
  plane:
    cpu: "{config}/fdtd/ring_ez.yaml resolution=128 pml_thickness=0.1 --steps 64"
    gpu: "{config}/fdtd/ring_ez.yaml resolution=512 pml_thickness=0.04"
features:
  - &volume
    name: smoothed sphere
    best: single
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m}
      'geometry={shape: sphere, radius: 0.3, material: glass}'
    cpu: [[31, 7], [57, 7], [101, 7]]
    gpu: [[31, 7], [119, 14], [211, 14]]
  - <<: *volume
    name: double precision
    best: double
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} precision=double
      'geometry={shape: sphere, radius: 0.3, material: glass}'
    cpu: [[31, 7], [48, 7], [85, 7]]
    gpu: [[31, 7], [100, 14], [177, 14]]
  - <<: *volume
    name: mu, pec, polygon, cylinder, mirrors
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} 'boundaries={x: [pmc, pml], y: pec, z: [pml, pmc]}'
      'geometry=[{shape: polygon, vertices: [[-0.3, -0.3], [0.3, -0.2], [0, 0.3]], z: [-0.2, 0.1], material: ferrite},
      {shape: cylinder, axis: x, radius: 0.1, center: [0, 0, 0.25], material: glass},
      {shape: box, size: [0.4, 0.4, 0], center: [0, 0, -0.3], material: pec}]'
  - <<: *volume
    name: array, absorbers
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} boundaries=absorber
      'geometry={shape: array, file: "{config}/../tests/formats/1/fdtd/results.h5", eps: geometry/eps_xz,
      size: [0.6, 0.6, 0.6]}'
  - <<: *volume
    name: Bloch walls, oblique sheet
    work: [2, /timing/work] # a complex cell is two real ones
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} cell=[1,1,1.01] 'boundaries={x: periodic, y: periodic}'
      bloch=[0.3,0.2,0] 'geometry={shape: cylinder, radius: 0.3, height: 0.2, material: glass}'
      'sources.0={kind: plane_wave, direction: +z, polarization: p, center: [0, 0, -0.15], size: [.inf, .inf, 0]}'
      'monitors.out={kind: flux, center: [0, 0, 0.15], size: [.inf, .inf, 0], frequencies: {from: 1, to: 3, count: 41}}'
    cpu: [[31, 7], [48, 7], [85, 7]]
    gpu: [[31, 7], [100, 14], [177, 14]]
  - <<: *volume
    name: full of a Drude metal
    case: "{config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} background=plasma"
  - <<: *volume
    name: metal sphere on a conducting half-space
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m}
      'geometry=[{shape: box, size: [.inf, .inf, 1], center: [0, 0, -0.6], material: brine},
      {shape: sphere, radius: 0.2, center: [-0.15, 0, 0.1], material: metal}]'
  - <<: *volume
    name: dft of E in the cell, 3 frequencies
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m}
      'monitors.all={kind: dft, components: [ex, ey, ez], frequencies: [1, 2, 3]}'
  - <<: *volume
    name: total-field box, 201 fluxes, far field
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} pml_thickness=0.08
      'geometry={shape: sphere, radius: 0.2, material: glass}'
      'sources.0={kind: plane_wave, direction: +z, polarization: x, size: [0.55, 0.55, 0.55]}'
      'monitors.out={kind: flux, size: [0.65, 0.65, 0.65], frequencies: {from: 1, to: 3, count: 201}}'
      'monitors.far={kind: far_field, size: [0.65, 0.65, 0.65], frequencies: {from: 1, to: 3, count: 5},
      theta: {from: 0, to: 180, count: 61}, phi: {from: 0, to: 360, count: 73}}'
  - <<: *volume
    name: mode source, two ports
    case: "{config}/bench/fdtd_waveguide.yaml cell=[8.1,3.1,2.7] resolution={n} pml_thickness=0.4 stop.time=40"
    cpu: [10, 13, 23]
    gpu: [10, 32, 57]
  - <<: *volume
    name: volume current, frames
    case: >-
      {config}/bench/fdtd_odd.yaml resolution={n} stop.time={m} sources.0.size=[0.3,0.3,0.3]
      'monitors.film={kind: frames, every: 1, components: ez}'
  - name: plane, resonances
    best: plane
    case: "{config}/fdtd/ring_hz.yaml cell=[9,7,0] pml_thickness=1 resolution={n} stop.time=200"
    cpu: [11, 25, 53]
    gpu: [11, 77, 167]
  - name: plane, sweep of bands
    best: plane
    work: [4, /timing/work] # both polarizations, each complex
    case: "{config}/fdtd/bands.yaml resolution={n} stop.time=50"
    cpu: [17, 63, 137]
    gpu: [17, 95, 205]
  - name: line, metal film
    best: plane
    case: "{config}/fdtd/film.yaml resolution={n} stop.time=30"
    cpu: [101, 317, 1001]
    gpu: [101, 317, 1001]
