fw_add_sources(disk.c image.c maps.c parameters.c points.c setup.c solver.c spectra.c sweep.c)
fw_add_kernels(blackhole BITS 32 64 CPU kernels_cpu.c CUDA kernels.cu)
