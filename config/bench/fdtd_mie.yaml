# A glass sphere under a plane wave, with a flux box of 36 frequencies, on 384^3 cells.
solver: fdtd
cell: [3, 3, 3]
resolution: 128
materials:
  glass: {eps: 4}
geometry:
  - {shape: sphere, center: [0, 0, 0], radius: 0.5, material: glass}
pulse: {f0: 0.55, tau: 0.6}
sources:
  - {kind: plane_wave, direction: +z, polarization: x, center: [0, 0, 0], size: [1.3, 1.3, 1.3]}
monitors:
  scattered: {kind: flux, center: [0, 0, 0], size: [1.5, 1.5, 1.5], frequencies: {from: 0.2, to: 0.9, count: 36}}
stop: {time: 12}
