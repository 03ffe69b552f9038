# The power and the radiation pattern of a dipole.
solver: fdtd
cell: [3, 3, 3]
resolution: 20
pml_thickness: 0.5
pulse: {f0: 0.8, tau: 0.6}
sources:
  - {kind: current, component: ez, center: [0, 0, 0.025]}
monitors:
  power: {kind: flux, size: [1.5, 1.5, 1.5], frequencies: [0.6, 0.8, 1]}
  pattern:
    kind: far_field
    size: [1.5, 1.5, 1.5]
    frequencies: [0.6, 0.8, 1]
    theta: {from: 0, to: 180, count: 13}
    phi: [0, 45]
stop: {time: 16}
