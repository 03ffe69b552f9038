solver: blackhole
spin: [0.3, 0.9]
inclination: 60
disk:
  r_in: isco
  r_out: 15
  emissivity_exponent: -2
image:
  size: 16
  half_width: 18
  center: [0, 0]
  supersample: 1
  maps: [g, line]
  fits: true
method: analytic
precision: double
line_profile:
  g: [0.1, 1.5]
  bins: 20
  refine: 1
