# Scene S.
solver: blackhole
spin: 0
inclination: 80
disk: {r_out: 12}
precision: single
image: {size: 4096, half_width: 15, maps: [g, line]}
