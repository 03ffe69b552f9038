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
- name: critical lines and 1000 sources
  device: gpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] maps=[] critical_lines=true sources={table}"
  command: run
  rows: 1000
  columns: {x: [-15, 20], y: [-5, 35], z: [1, 6]}
- name: a million objects
  device: gpu
  case: "{reference}/lens/a2744/best.par grid=none points={table}"
  command: run
  rows: 1000000
  columns: {ra: [3.556, 3.616], dec: [-30.43, -30.37], z: [0, 8]}
- name: 1000 samples of mu
  device: gpu
  case: "{reference}/lens/macs1149/bestopt.par runmode=false grid.size=2048 grid.x=[-100,100] grid.y=[-100,100] maps=mu samples={reference}/lens/macs1149/bayes.dat"
  command: run
- name: critical lines and 1000 sources, 16 cores
  device: cpu
  case: "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100] maps=[] critical_lines=true sources={table}"
  command: run
  rows: 1000
  columns: {x: [-15, 20], y: [-5, 35], z: [1, 6]}
  threads: 16
  runs: 1
- name: a million objects, 16 cores
  device: cpu
  case: "{reference}/lens/a2744/best.par grid=none points={table}"
  command: run
  rows: 1000000
  columns: {ra: [3.556, 3.616], dec: [-30.43, -30.37], z: [0, 8]}
  threads: 16
  runs: 1
- name: 1000 samples of mu, 16 cores
  device: cpu
  case: "{reference}/lens/macs1149/bestopt.par runmode=false grid.size=2048 grid.x=[-100,100] grid.y=[-100,100] maps=mu samples={reference}/lens/macs1149/bayes.dat"
  command: run
  threads: 16
  runs: 1
