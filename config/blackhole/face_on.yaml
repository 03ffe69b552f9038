# A hole without spin seen from above, where the redshift is known in closed form.
solver: blackhole
spin: 0
inclination: 0
disk: {r_in: isco, r_out: 20}
image: {size: 512, maps: [radius, order, g, bolometric]}
