pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET GLOBAL zlib)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET GLOBAL expat)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX _cpu.c)
fw_add_sources(${sources} LIBRARIES PkgConfig::ZLIB PkgConfig::EXPAT)
fw_add_kernels(lattice BITS 32 64 CPU kernels_cpu.c CUDA kernels.cu)
fw_add_kernels(lattice_packed BITS 32 CPU packed_cpu.c CUDA packed.cu)
