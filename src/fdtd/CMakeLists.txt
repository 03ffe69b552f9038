pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET GLOBAL lapacke)
pkg_check_modules(ARPACK REQUIRED IMPORTED_TARGET GLOBAL arpack)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX kernels_cpu.c)
fw_add_sources(${sources} LIBRARIES PkgConfig::LAPACKE PkgConfig::ARPACK)
fw_add_kernels(fdtd BITS 32 64 UNFUSED CPU kernels_cpu.c CUDA kernels.cu)
