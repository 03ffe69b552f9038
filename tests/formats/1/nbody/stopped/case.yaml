solver: nbody
bodies:
  model: plummer
  count: 300
  seed: 1
  generator: mwc
  virial_ratio: 0.5
G: 1
law: newton
softening: 0.05
force_from: gradient
integrator: hermite
eta: 0.01
precision: double
end_time: 0.5
output_every: 0.125
snapshots: true
max_energy_error: 0.01
