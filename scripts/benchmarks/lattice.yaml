- name: updates 32^4 single
  device: gpu
  case: "{config}/bench/lattice_gauge.yaml"
- name: updates 16^4 single
  device: gpu
  case: "{config}/bench/lattice_gauge.yaml size=[16,16,16,16]"
- name: propagator 32^4
  device: gpu
  case: "{config}/bench/lattice_quarks.yaml"
- name: propagator 16^4
  device: gpu
  case: "{config}/bench/lattice_quarks.yaml size=[16,16,16,16]"
- name: hops 32^4 double, iterating in single
  device: gpu
  case: "{config}/bench/lattice_hops.yaml precision=double quarks.iterate_in=single"
- name: hops 16^4 double
  device: gpu
  case: "{config}/bench/lattice_hops.yaml size=[16,16,16,16] precision=double"
- name: hops 48^4 single
  device: gpu
  case: "{config}/bench/lattice_hops.yaml size=[48,48,48,48] quarks.batch=4"
- name: hops 48^4 double
  device: gpu
  case: "{config}/bench/lattice_hops.yaml size=[48,48,48,48] quarks.batch=4 precision=double"
- name: trajectory 16^3 x 32
  device: gpu
  case: "{config}/bench/lattice_hmc.yaml"
- name: hops 16^4 single, one core
  device: cpu
  threads: 1
  case: "{config}/bench/lattice_hops.yaml size=[16,16,16,16]"
