solver: lens
model: "/tmp/tmpsw61o847/lens.par"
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
  file: "/tmp/tmpsw61o847/lens.csv"
critical_lines: true
sources:
  file: "/tmp/tmpsw61o847/lens.csv"
