# The whole Mandelbrot set: a quick way to try a machine, a launcher or a file system.
solver: mandelbrot
size: 2048
x: [-2, 1]
y: [-1.5, 1.5]
iterations: 1000
