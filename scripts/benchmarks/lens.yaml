- name: default maps
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100]"
- name: default maps, 1000 halos
  device: gpu
  case: "{config}/bench/lens_1000_halos.par grid.size=4096"
- name: default maps, mixed
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] precision=mixed"
- name: direct, alpha
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] method=direct maps=alpha"
- name: direct, alpha kappa gamma mu
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] method=direct maps=[alpha,kappa,gamma,mu]"
- name: direct, alpha kappa gamma mu, mixed
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] method=direct maps=[alpha,kappa,gamma,mu] precision=mixed"
- name: direct, alpha, isothermal
  device: gpu
  case: "{config}/bench/lens_isothermal.par grid.size=4096 method=direct maps=alpha"
- name: direct, alpha, isothermal, single
  device: gpu
  case: "{config}/bench/lens_isothermal.par grid.size=4096 method=direct maps=alpha precision=single"
- name: alpha kappa gamma mu, 1 core
  device: cpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] maps=[alpha,kappa,gamma,mu]"
  threads: 1
- name: alpha kappa gamma mu, 16 cores
  device: cpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] maps=[alpha,kappa,gamma,mu]"
  threads: 16
- name: whole command
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100]"
  command: run
- name: whole command, 16 cores
  device: cpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100]"
  threads: 16
  command: run
