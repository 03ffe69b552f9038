file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX _cpu.c)
fw_add_sources(${sources} LIBRARIES MPI::MPI_C)
fw_add_kernels(nbody BITS 32 64 CPU step_kernels_cpu.c hermite_kernels_cpu.c sweep_kernels_cpu.c
               CUDA step_kernels.cu hermite_kernels.cu sweep_kernels.cu)
fw_add_kernels(nbody_survey BITS 64 CPU survey_kernels_cpu.c CUDA survey_kernels.cu)
# Interleaves the long chains of several pairs, which a core's own window is too short to overlap.
set_property(SOURCE step_kernels_cpu.c hermite_kernels_cpu.c sweep_kernels_cpu.c survey_kernels_cpu.c
             APPEND PROPERTY COMPILE_OPTIONS -fschedule-insns)
