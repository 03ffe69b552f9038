fw_add_sources(catalog.c centres.c cosmology.c halo.c layers.c map.c model.c par_file.c parameters.c plan.c points.c
               potfile.c results.c runmode.c sky.c solver.c term_list.c tree.c)
fw_add_kernels(lens BITS 32 64 CPU kernels_cpu.c CUDA kernels.cu)
