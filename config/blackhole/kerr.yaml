# A fast hole seen from near the disk's plane: every map, also as FITS.
solver: blackhole
spin: 0.94
inclination: 75
disk: {r_in: isco, r_out: 20, emissivity_exponent: -2}
image: {size: 1024, half_width: 25, supersample: 3, fits: true}
