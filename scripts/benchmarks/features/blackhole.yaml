best:
  image:
    cpu: "{config}/bench/blackhole_k.yaml image.size=2048"
    gpu: "{config}/bench/blackhole_k.yaml"
features:
  - &image
    name: image, seven maps
    best: image
    case: "{config}/bench/blackhole_k.yaml spin=0.7 inclination=53 image.maps=null image.size=[{n},{m}]"
    cpu: [[37, 29], [1301, 997], [4111, 3163]]
    gpu: [[37, 29], [1301, 997], [4111, 3163]]
