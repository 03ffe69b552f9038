# The modes of a metal box, from the ringing at one point.
solver: fdtd
cell: [1, 0.8, 0.6]
resolution: 40
boundaries: pec
pulse: {f0: 1.2, tau: 0.35}
sources:
  - {kind: current, component: ez, center: [0.13, -0.11, 0.07]}
monitors:
  modes: {kind: resonances, component: ez, center: [-0.21, 0.17, -0.19], band: [0.7, 1.65]}
stop: {time: 120}
