# The frequencies and quality factors of a ring's whispering-gallery modes, with Ez along its axis.
solver: fdtd
cell: [16, 16, 0]
resolution: 20
pml_thickness: 3
materials:
  silicon: {eps: 11.56}
geometry:
  - {shape: cylinder, radius: 2, material: silicon}
  - {shape: cylinder, radius: 1, material: vacuum}
pulse: {f0: 0.15, tau: 5}
sources:
  - {kind: current, component: ez, center: [1.13, 0, 0]}
monitors:
  ring: {kind: resonances, component: ez, center: [1.13, 0, 0], band: [0.1, 0.19]}
stop: {time: 500}
