# A uniform ball falls in from rest, bounces and settles: watch /series/lagrangian_radii.
solver: nbody
bodies: {model: ball, count: 16384, mass: 1, half_mass_radius: 0.8, virial_ratio: 0}
softening: 0.02
integrator: leapfrog
step: 0.0005
precision: single
end_time: 3
output_every: 0.1
snapshots: true
