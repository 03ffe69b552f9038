# The frequencies and quality factors of a ring's whispering-gallery modes, with Hz along its axis.
solver: fdtd
cell: [16, 16, 0]
resolution: 20
pml_thickness: 3
materials:
  silicon: {eps: 11.56}
geometry:
  - {shape: cylinder, radius: 2, material: silicon}
  - {shape: cylinder, radius: 1, material: vacuum}
pulse: {f0: 0.23, tau: 5}
sources:
  - {kind: current, component: hz, center: [1.13, 0, 0]}
monitors:
  ring: {kind: resonances, component: hz, center: [1.13, 0, 0], band: [0.19, 0.27]}
stop: {time: 500}
