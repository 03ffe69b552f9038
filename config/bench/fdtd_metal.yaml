# A metal sphere on 384^3 cells, which has a Drude and a Lorentz term.
solver: fdtd
cell: [3, 3, 3]
resolution: 128
materials:
  metal: {eps: 1.5, drude: [{fp: 4, gamma: 0.06}], lorentz: [{delta_eps: 2, f0: 1.8, gamma: 0.3}]}
geometry:
  - {shape: sphere, center: [0, 0, 0], radius: 0.5, material: metal}
pulse: {f0: 0.55, tau: 0.6}
sources:
  - {kind: plane_wave, direction: +z, polarization: x, center: [0, 0, 0], size: [1.3, 1.3, 1.3]}
monitors:
  scattered: {kind: flux, center: [0, 0, 0], size: [1.5, 1.5, 1.5], frequencies: {from: 0.2, to: 0.9, count: 36}}
stop: {time: 12}
