# A Plummer sphere in N-body units, for about one crossing time.
solver: nbody
bodies: {model: plummer, count: 4096}
softening: 0.01
end_time: 3
output_every: 0.25
snapshots: true
