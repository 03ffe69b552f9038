solver: lattice
size: [4, 2, 2, 6]
start: hot
beta: 5.7
update: {overrelaxation: 1, thermalize: 1, count: 6}
measure: {every: 2, wilson_loops: [1, 2]}
save: {every: 2}
