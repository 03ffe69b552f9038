# The S-parameters of a gap in a waveguide: S11 is the input's backward amplitude, S21 the output's forward one.
solver: fdtd
cell: [6, 5, 0]
resolution: 40
pml_thickness: 1
background: oxide
materials:
  oxide: {eps: 2.085136}
  core: {eps: 8.1225}
geometry:
  - {shape: box, size: [.inf, 0.4, .inf], material: core}
  - {shape: box, size: [0.23, .inf, .inf], material: oxide}
pulse: {f0: 0.65, tau: 2}
sources:
  - {kind: mode, direction: +x, mode: 0, center: [-1.7, 0, 0], size: [0, 3, 0]}
monitors:
  input: {kind: mode, direction: +x, center: [-1.3, 0, 0], size: [0, 3, 0], frequencies: {from: 0.6, to: 0.7, count: 11}}
  output: {kind: mode, direction: +x, center: [1.3, 0, 0], size: [0, 3, 0], frequencies: {from: 0.6, to: 0.7, count: 11}}
stop: {time: 55}
