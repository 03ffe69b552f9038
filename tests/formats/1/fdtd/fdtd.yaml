solver: fdtd
cell: [1.6, 0, 3]
resolution: 10
pml_thickness: 0.4
materials:
  metal: {eps: 1.5, drude: [{fp: 1.5, gamma: 0.1}]}
geometry:
  - {shape: sphere, center: [0.1, 0, 0.3], radius: 0.25, material: metal}
pulse: {f0: 0.8, tau: 0.4}
sources:
  - {kind: current, component: ex, center: [0, 0, -0.5]}
monitors:
  trace: {kind: probe, component: ex, center: [0.1, 0, 0.7]}
  passing: {kind: flux, center: [0, 0, 0.8], size: [0.6, 0, 0], frequencies: [0.6, 0.8]}
  film: {kind: frames, components: hy, every: 1.5}
stop: {time: 6}
