solver: nbody
bodies: {model: plummer, count: 300}
softening: 0.05
end_time: 0.5
output_every: 0.125
snapshots: true
