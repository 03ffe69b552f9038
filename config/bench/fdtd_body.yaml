# A smoothed sphere half as wide as the cell, a dipole and a probe, in ten cells of PML. The resolution is the
# number of cells along a side.
solver: fdtd
cell: [1, 1, 1]
resolution: 512
materials:
  glass: {eps: 4}
geometry:
  - {shape: sphere, radius: 0.25, material: glass}
pulse: {f0: 8, tau: 0.03}
sources:
  - {kind: current, component: ez, center: [0.1, 0.02, 0.03]}
monitors:
  probe: {kind: probe, component: ez, center: [-0.3, 0.1, 0]}
stop: {time: 2}
