# Near the transition at Nt = 4, where the Polyakov loop's susceptibility peaks. Scan it with beta=...
solver: lattice
size: [16, 16, 16, 4]
beta: 5.69
precision: single
update: {thermalize: 500, count: 10000}
