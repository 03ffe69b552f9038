# scripts/benchmark.py gives this case tables of unequal masses.
solver: nbody
bodies: {model: plummer, count: 16384}
softening: 0.03125
integrator: leapfrog
step: 0.0009765625
