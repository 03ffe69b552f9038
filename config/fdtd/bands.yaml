# The bands of a square lattice of rods at three Bloch vectors. The two polarizations do not mix, so one run
# gives both.
solver: fdtd
cell: [1, 1, 0]
resolution: 32
boundaries: periodic
bloch: [[0.5, 0, 0], [0.5, 0.5, 0], [0.3, 0.1, 0]]
materials:
  alumina: {eps: 8.9}
geometry:
  - {shape: cylinder, radius: 0.2, material: alumina}
pulse: {f0: 0.45, tau: 0.8}
sources:
  - {kind: current, component: ez, center: [0.123, 0.271, 0]}
  - {kind: current, component: hz, center: [0.123, 0.271, 0]}
monitors:
  ez: {kind: resonances, component: ez, center: [-0.317, 0.149, 0], band: [0, 0.75]}
  hz: {kind: resonances, component: hz, center: [-0.317, 0.149, 0], band: [0, 0.75]}
stop: {time: 300}
