# The TE and TM modes of a 500 x 220 nm silicon strip in oxide at 1550 nm, with lengths in microns. There is no
# source, so nothing is stepped. For a slab, add: cell=[1,0,3] geometry.0.size=[.inf,.inf,0.22]
solver: fdtd
cell: [1, 3, 3]
resolution: 40
boundaries: pec
background: oxide
materials:
  oxide: {eps: 2.085136}
  silicon: {eps: 12.1104}
geometry:
  - {shape: box, size: [.inf, 0.5, 0.22], material: silicon}
monitors:
  guide: {kind: mode, direction: +x, modes: 2, size: [0, 3, 3], frequencies: 0.6451612903225806}
