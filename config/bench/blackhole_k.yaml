# Scene K.
solver: blackhole
spin: 0.94
inclination: 75
disk: {r_out: 20}
image: {size: 4096, half_width: 25, maps: [g, line]}
