solver: lattice
size: [16, 16, 16, 32]
start: hot
beta: 5.6
update: {algorithm: hmc, thermalize: 12, steps: 8, gauge_steps: 2, hasenbusch: [0.15]}
quarks: {kappa: 0.156}
