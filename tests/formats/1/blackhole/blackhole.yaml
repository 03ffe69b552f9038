solver: blackhole
spin: [0.3, 0.9]
inclination: 60
disk: {r_out: 15}
image: {size: 16, half_width: 18, maps: [g, line], fits: true}
line_profile: {g: [0.1, 1.5], bins: 20}
