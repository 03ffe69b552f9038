# Maps of a made-up cluster for a source at z = 2, as HDF5 and FITS, and the lensing of a few background galaxies.
solver: lens
model: cluster.par
source_redshift: 2.0
grid: {size: 1024, x: [-100, 100], y: [-100, 100]}
fits: true
points: background.csv
