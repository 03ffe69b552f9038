# The thermal spectrum of an X-ray binary at three spins, and the disk's flux by radius.
solver: blackhole
spin: [0, 0.7, 0.998]
inclination: 60
disk:
  r_out: 1000
  radii: {from: 1.25, to: 1000, count: 100, spacing: log}
spectrum:
  mass_msun: 10
  accretion_g_per_s: 1e18
  distance_kpc: 10
  color_correction: 1.7
  energies_kev: {from: 0.1, to: 20, count: 50, spacing: log}
