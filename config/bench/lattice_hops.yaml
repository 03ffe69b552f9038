# For the rates of updates and hops alone: the quarks are so heavy that a solve ends at once.
solver: lattice
size: [32, 32, 32, 32]
beta: 6.0
precision: single
update: {algorithm: heatbath, overrelaxation: 4, thermalize: 2}
quarks: {kappa: 0.001, residual: 1e-2}
