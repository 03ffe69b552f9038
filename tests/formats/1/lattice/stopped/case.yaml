solver: lattice
size: [4, 2, 2, 6]
start: hot
beta: 5.7
twist: 0
precision: double
seed: 1
update:
  algorithm: heatbath
  thermalize: 1
  count: 6
  overrelaxation: 1
measure:
  every: 2
  wilson_loops: [1, 2]
save:
  every: 2
  format: nersc
