solver: lens
model: lens.par
grid: {size: [24, 64], x: [-40, 40], y: [-40, 40]}
maps: [kappa, mu]
fits: true
points: lens.csv
sources: lens.csv
critical_lines: true
