fw_add_sources(colors.c picture.c plane.c range.c)
fw_add_kernels(image BITS 64 UNFUSED CPU kernels_cpu.c CUDA kernels.cu)
