best:
  double:
    cpu: "{config}/bench/blackhole_k.yaml image.size=2048"
    gpu: "{config}/bench/blackhole_k.yaml"
  single:
    cpu: "{config}/bench/blackhole_k.yaml image.size=2048 precision=single"
    gpu: "{config}/bench/blackhole_k.yaml precision=single"
features:
  - name: image, seven maps, FITS
    best: double
    case: "{config}/bench/blackhole_k.yaml spin=0.7 inclination=53 image.maps=null image.fits=true image.size=[{n},{m}]"
    cpu: &maps [[37, 29], [1301, 997], [4111, 3163]]
    gpu: *maps
  - &supersampled
    name: supersampled, retrograde, near edge-on
    best: double
    case: "{config}/bench/blackhole_k.yaml spin=-0.9 inclination=87 image.supersample={m} image.size={n}"
    cpu: [[37, 5], [1031, 5], [3259, 5]]
    gpu: [[37, 55], [1031, 55], [3259, 55]]
  - <<: *supersampled
    name: supersampled, single, a close view of all orders
    best: single
    case: "{config}/bench/blackhole_k.yaml spin=0.998 inclination=31 precision=single image.half_width=8 image.supersample={m} image.size={n}"
  - <<: *supersampled
    name: method pixel
    case: "{config}/bench/blackhole_k.yaml spin=0 inclination=61 method=pixel image.supersample={m} image.size={n}"
    cpu: [[37, 3], [1031, 3], [3259, 3]]
    gpu: [[37, 29], [1031, 29], [3259, 29]]
  - <<: *supersampled
    name: method table
    case: "{config}/bench/blackhole_k.yaml spin=0 inclination=61 method=table image.supersample={m} image.size={n}"
  - <<: *supersampled
    name: method circle, single
    best: single
    case: "{config}/bench/blackhole_k.yaml spin=0 inclination=61 method=circle precision=single image.supersample={m} image.size={n}"
  - name: a sweep of images of 61 x 61, fluxes alone
    best: double
    case: "{config}/bench/blackhole_k.yaml 'spin={from: 0, to: 0.99, count: {n}}' 'inclination={from: 5, to: 85, count: {m}}' image.maps=[] image.size=61"
    cpu: [[2, 3], [71, 97], [223, 307]]
    gpu: [[2, 3], [151, 197], [479, 619]]
  - name: points with crossings
    best: double
    case: "{config}/blackhole/rays.yaml points.file={table}"
    rows: n
    columns: {alpha: [-22, 22], beta: [-22, 22]}
    cpu: &points [7, 100003, 1000003]
    gpu: *points
  - &profiles
    name: line profiles
    best: double
    case: "{config}/blackhole/iron_lines.yaml spin.count={n} inclination.count={m} disk.r_out=137 line_profile.bins=301"
    cpu: [[1, 1], [11, 13], [37, 39]]
    gpu: [[1, 1], [53, 59], [167, 187]]
  - <<: *profiles
    name: spectra and orbits
    case: "{config}/blackhole/spectrum.yaml 'spin={from: 0, to: 0.99, count: {n}}' 'inclination={from: 5, to: 85, count: {m}}' spectrum.energies_kev.count=301"
