# Two flavours of dynamical Wilson quarks, with their determinant split in two.
solver: lattice
size: [12, 12, 12, 24]
start: hot
beta: 5.6
update: {algorithm: hmc, thermalize: 100, count: 1000, steps: 8, gauge_steps: 2, hasenbusch: [0.15]}
quarks: {kappa: 0.156}
measure: {every: 10, pion: true}
save: {every: 100, format: ildg}
