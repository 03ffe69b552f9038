# An empty cell of odd sides with a dipole and a probe, to which the survey of features adds one thing at a time.
solver: fdtd
cell: [1.07, 0.93, 1.01]
resolution: 100
materials:
  glass: {eps: 3.7}
  ferrite: {eps: 2, mu: 1.6}
  plasma: {drude: [{fp: 1.5, gamma: 0.1}]}
  brine: {eps: 2, conductivity: 0.5}
  metal: {eps: 1.5, drude: [{fp: 4, gamma: 0.06}], lorentz: [{delta_eps: 2, f0: 1.8, gamma: 0.3}]}
pulse: {f0: 2, tau: 0.25}
sources:
  - {kind: current, component: ez, center: [0.1, 0.02, 0.03]}
monitors:
  probe: {kind: probe, component: ez, center: [-0.1, 0.07, 0]}
stop: {time: 7}
