# Single rays on their way in to the photon ring, each with its first four crossings of the plane.
solver: blackhole
spin: 0.5
inclination: 17
disk: {r_out: 20}
points: {file: rays.csv, crossings: 4}
