solver: lattice
size: [32, 32, 32, 32]
beta: 6.0
precision: single
update: {algorithm: heatbath, overrelaxation: 4, thermalize: 100}
quarks: {kappa: 0.155, residual: 1e-10}
