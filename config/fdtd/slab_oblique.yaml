# A slab under oblique, p-polarized light: sin(theta) = 0.3/f.
# The sheet sends its wave one way only, so the monitor behind it sees the reflection alone.
solver: fdtd
cell: [0, 0, 8]
resolution: 40
pml_thickness: 2
bloch: [0.3, 0, 0]
materials:
  layer: {eps: 6.25}
geometry:
  - {shape: box, center: [0, 0, 0.008], size: [.inf, .inf, 0.43], material: layer}
pulse: {f0: 0.8, tau: 1.6}
sources:
  - {kind: plane_wave, direction: +z, polarization: p, center: [0, 0, -0.8], size: [.inf, .inf, 0]}
monitors:
  reflected: {kind: flux, center: [0, 0, -1.4], size: [.inf, .inf, 0], frequencies: {from: 0.6, to: 1, count: 41}}
  transmitted: {kind: flux, center: [0, 0, 1.5], size: [.inf, .inf, 0], frequencies: {from: 0.6, to: 1, count: 41}}
stop: {time: 200}
