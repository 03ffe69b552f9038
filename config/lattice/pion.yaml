# Quenched pion masses and condensates at three quark masses.
solver: lattice
size: [16, 16, 16, 32]
beta: 6.0
update: {thermalize: 200, count: 400}
quarks: {kappa: [0.152, 0.154, 0.155]}
measure: {every: 20, pion: true, condensate: {vectors: 12}}
