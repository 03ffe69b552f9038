# A table of 1000 iron lines to fit with.
solver: blackhole
spin: {from: -0.998, to: 0.998, count: 40}
inclination: {from: 5, to: 85, count: 25}
disk: {r_out: 50, emissivity_exponent: -3}
line_profile: {g: [0, 1.6], bins: 160, rest_energy_kev: 6.4}
