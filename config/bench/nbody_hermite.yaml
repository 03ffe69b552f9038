solver: nbody
bodies: {model: plummer, count: 65536}
end_time: 0.125
output_every: 0.125
