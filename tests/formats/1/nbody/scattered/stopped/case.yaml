solver: nbody
bodies:
  file: "/tmp/tmpf44favt0/scattered.txt"
G: 1
law: newton
softening: 0.1
force_from: gradient
integrator: hermite
eta: 0.01
precision: double
end_time: 0.25
output_every: 0.125
snapshots: false
max_energy_error: 0.01
