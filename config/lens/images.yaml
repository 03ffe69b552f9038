# The made-up cluster's critical lines and caustics, and every image of three sources.
solver: lens
model: cluster.par
source_redshift: 2.0
grid: {size: 1024, x: [-75, 65], y: [-65, 75]}
maps: [kappa, mu]
critical_lines: true
sources: sources.csv
