# Points and searches have no grid for a tree: their best path is the direct sum over a map.
best:
  tree:
    cpu: &tree "{reference}/lens/a2744/best.par grid.size=4096 grid.x=[-100,100] grid.y=[-100,100]"
    gpu: *tree
  direct:
    cpu: "{reference}/lens/a2744/best.par grid.size=512 grid.x=[-100,100] grid.y=[-100,100] method=direct"
    gpu: "{reference}/lens/a2744/best.par grid.size=2048 grid.x=[-100,100] grid.y=[-100,100] method=direct"
features:
  - &maps
    name: all maps, FITS
    best: tree
    case: "{reference}/lens/as1063/best.par runmode=false maps=[alpha,kappa,gamma,mu,psi,time,mass] fits=true grid.x=[-90,70] grid.y=[-60,80] grid.size=[{n},{m}]"
    cpu: &map_sizes [[37, 29], [1103, 907], [3491, 2861]]
    gpu: *map_sizes
  - &one_map
    name: mixed precision
    best: tree
    case: "{reference}/lens/as1063/best.par runmode=false maps=mu precision=mixed grid.x=[-90,70] grid.y=[-60,80] grid.size=[{n},{m}]"
    cpu: &mu_sizes [[37, 29], [3491, 2861], [11047, 9049]]
    gpu: *mu_sizes
  - <<: *one_map
    name: single precision, isothermal halos
    case: "{config}/bench/lens_isothermal.par maps=mu precision=single grid.size=[{n},{m}]"
  - <<: *one_map
    name: an NFW halo
    case: "{reference}/lens/profiles/nfw12_m200.par maps=mu grid.size=[{n},{m}]"
  - <<: *one_map
    name: pixels 30 times as high as wide
    case: "{reference}/lens/a370/best.par runmode=false maps=mu grid.x=[-90,70] grid.y=[-60,80] grid.size=[{n},{m}]"
    cpu: &narrow_sizes [[181, 5], [18503, 541], [58511, 1709]]
    gpu: *narrow_sizes
  - name: direct sum, 1000 halos
    best: direct
    case: "{config}/bench/lens_1000_halos.par method=direct maps=mu grid.size=[{n},{m}]"
    cpu: [[37, 29], [503, 401], [1597, 1259]]
    gpu: [[37, 29], [3109, 2503], [9833, 7919]]
  - name: critical lines
    best: tree
    case: "{reference}/lens/a370/best.par runmode=false maps=[] critical_lines=true grid.x=[-90,70] grid.y=[-60,80] grid.size=[{n},{m}]"
    cpu: [[37, 29], [6971, 5717], [22051, 18077]]
    gpu: [[37, 29], [13933, 11437], [44059, 36161]]
  - name: points, to HDF5 and CSV
    best: direct
    case: "{reference}/lens/a370/best.par runmode=false grid=none points={table}"
    rows: n
    columns: {x: [-90, 70], y: [-60, 80], z: [0, 8]}
    cpu: &points [7, 100003, 1000003]
    gpu: *points
  - name: images of sources
    best: direct
    case: "{reference}/lens/a370/best.par runmode=false grid=none sources={table}"
    rows: n
    columns: {x: [-20, 20], y: [-10, 40], z: [1, 6]}
    cpu: [3, 211, 2111]
    gpu: [3, 2111, 21101]
  - name: samples of observed images
    best: direct
    case: "{reference}/lens/macs1149/bestopt.par runmode=false grid=none observed=true samples.file={reference}/lens/macs1149/bayes.dat samples.count={n}"
    cpu: [1, 3, 31]
    gpu: [1, 31, 311]
  - name: samples of a map
    best: tree
    case: "{reference}/lens/macs1149/bestopt.par runmode=false maps=[kappa,mu] grid.x=[-70,70] grid.y=[-60,60] samples.file={reference}/lens/macs1149/bayes.dat samples.count={m} grid.size={n}"
    cpu: [[37, 3], [509, 101], [1609, 101]]
    gpu: [[37, 3], [1009, 701], [3191, 701]]
  - name: samples of points
    best: direct
    case: "{reference}/lens/macs1149/bestopt.par runmode=false grid=none points={table} samples.file={reference}/lens/macs1149/bayes.dat samples.count={m}"
    rows: n
    columns: {x: [-70, 70], y: [-60, 60], z: [0, 8]}
    cpu: [[7, 3], [1009, 701], [10091, 701]]
    gpu: [[7, 3], [10091, 701], [100907, 701]]
