solver: lens
model: "/tmp/tmpozc5u_k3/lens.par"
source_redshift: 2
grid:
  size: [24, 64]
  x: [-40, 40]
  y: [-40, 40]
maps: [kappa, mu]
method: auto
precision: double
fits: true
runmode: false
points:
  file: "/tmp/tmpozc5u_k3/lens.csv"
critical_lines: true
sources:
  file: "/tmp/tmpozc5u_k3/lens.csv"
