# A hole without spin, by integration. Try method=pixel, method=circle and method=analytic.
solver: blackhole
spin: 0
inclination: 80
disk: {r_out: 12}
method: table
image: {size: 1024, maps: [g, line, bolometric]}
