# A dipole in empty space, probed close to the PML, where any echo would show.
solver: fdtd
cell: [3, 3, 3]
resolution: 20
pml_thickness: 0.5
pulse: {f0: 1, tau: 0.3}
sources:
  - {kind: current, component: ez, center: [0, 0, 0.025]}
monitors:
  face: {kind: probe, component: ez, center: [0.9, 0, 0.025]}
  corner: {kind: probe, component: ez, center: [0.9, 0.9, 0.875]}
stop: {time: 9}
