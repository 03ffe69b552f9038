# The kernels read every mass, so these equal ones time as unequal ones do.
solver: nbody
bodies: {model: plummer, count: 16384}
softening: 0.03125
integrator: leapfrog
step: 0.0009765625
