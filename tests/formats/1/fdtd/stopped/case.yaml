solver: fdtd
precision: single
cell: [1.6, 0, 3]
resolution: 10
courant: 0.5
boundaries:
  all: pml
pml_thickness: 0.4
pml_damps_poles: true
background: "vacuum"
materials:
  metal: {eps: 1.5, mu: 1, conductivity: 0, drude: [{fp: 1.5, gamma: 0.1}]}
geometry:
- {shape: sphere, material: "metal", center: [0.1, 0, 0.3], radius: 0.25}
smoothing: tensor
pulse:
  f0: 0.8
  tau: 0.4
sources:
- {kind: current, component: ex, center: [0, 0, -0.5]}
monitors:
  trace: {kind: probe, center: [0.1, 0, 0.7], component: ex}
  passing: {kind: flux, center: [0, 0, 0.8], size: [0.6, 0, 0], frequencies: [0.6, 0.8]}
  film: {kind: frames, components: hy, every: 1.5}
stop:
  time: 6
