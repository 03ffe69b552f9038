# The reflection and transmission spectra of a slab of silicon, in one run.
# The sheet sends its wave one way only, so the monitor behind it sees the reflection alone.
solver: fdtd
cell: [0, 0, 6]
resolution: 40
pml_thickness: 1
materials:
  layer: {eps: 12.25}
geometry:
  - {shape: box, center: [0, 0, 0.008], size: [.inf, .inf, 0.43], material: layer}
pulse: {f0: 0.55, tau: 0.8}
sources:
  - {kind: plane_wave, direction: +z, polarization: x, center: [0, 0, -0.8], size: [.inf, .inf, 0]}
monitors:
  reflected: {kind: flux, center: [0, 0, -1.4], size: [.inf, .inf, 0], frequencies: {from: 0.3, to: 0.8, count: 51}}
  transmitted: {kind: flux, center: [0, 0, 1.5], size: [.inf, .inf, 0], frequencies: {from: 0.3, to: 0.8, count: 51}}
stop: {time: 120}
