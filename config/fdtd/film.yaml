# A thin film of a metal with a Drude and a Lorentz term.
# The sheet sends its wave one way only, so the monitor behind it sees the reflection alone.
solver: fdtd
cell: [0, 0, 5]
resolution: 200
pml_thickness: 1
materials:
  layer: {eps: 1.5, drude: [{fp: 4, gamma: 0.06}], lorentz: [{delta_eps: 2, f0: 1.8, gamma: 0.3}]}
geometry:
  - {shape: box, center: [0, 0, 0.0025], size: [.inf, .inf, 0.05], material: layer}
pulse: {f0: 1.5, tau: 0.25}
sources:
  - {kind: plane_wave, direction: +z, polarization: x, center: [0, 0, -0.8], size: [.inf, .inf, 0]}
monitors:
  reflected: {kind: flux, center: [0, 0, -1], size: [.inf, .inf, 0], frequencies: {from: 0.6, to: 2.4, count: 61}}
  transmitted: {kind: flux, center: [0, 0, 1], size: [.inf, .inf, 0], frequencies: {from: 0.6, to: 2.4, count: 61}}
stop: {time: 150}
