# The Einstein ring of one galaxy, and the two images of a source behind it.
solver: lens
model: isothermal.par
source_redshift: 2.0
grid: {size: 400, x: [-4, 4], y: [-4, 4]}
critical_lines: true
sources: isothermal_source.csv
