# An open cluster in parsecs, solar masses and megayears.
solver: nbody
bodies: {model: king, w0: 5, count: 2000, mass: 1200, half_mass_radius: 2}
units: pc_msun_myr
softening: 0.002
end_time: 10
output_every: 0.5
