solver: lattice
size: [32, 32, 32, 32]
start: hot
beta: 6.0
precision: single
update: {algorithm: heatbath, overrelaxation: 4}
