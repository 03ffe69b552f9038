fw_add_sources(solver.c)
fw_add_kernels(mandelbrot BITS 64 UNFUSED CPU kernels_cpu.c CUDA kernels.cu)
