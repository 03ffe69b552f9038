# A pure-gauge ensemble: plaquette, Polyakov and Wilson loops, the flow scales, and every 100th configuration.
solver: lattice
size: [16, 16, 16, 16]
beta: 6.0
update: {algorithm: heatbath, overrelaxation: 4, thermalize: 200, count: 1000}
measure: {every: 20, wilson_loops: [4, 4], flow: {step: 0.02, until: 4}}
save: {every: 100, format: nersc}
