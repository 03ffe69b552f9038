# A silicon strip on oxide with a hole in it, a mode source and two mode monitors, on 640 x 320 x 272 cells.
solver: fdtd
cell: [8, 4, 3.4]
resolution: 80
materials:
  oxide: {eps: 2.085136}
  silicon: {eps: 12.1104}
geometry:
  - {shape: box, center: [0, 0, -2.11], size: [.inf, .inf, 4], material: oxide}
  - {shape: box, size: [.inf, 0.5, 0.22], material: silicon}
  - {shape: cylinder, radius: 0.1, height: 0.22, material: vacuum}
pulse: {f0: 0.645, tau: 2}
sources:
  - {kind: mode, direction: +x, center: [-3.5, 0, 0], size: [0, 2, 1.6]}
monitors:
  input: {kind: mode, direction: +x, center: [-3, 0, 0], size: [0, 2, 1.6], frequencies: {from: 0.6, to: 0.7, count: 21}}
  output: {kind: mode, direction: +x, center: [3, 0, 0], size: [0, 2, 1.6], frequencies: {from: 0.6, to: 0.7, count: 21}}
stop: {time: 80}
