file(GLOB sources CONFIGURE_DEPENDS *.c)
fw_add_sources(${sources} LIBRARIES fw_version MPI::MPI_C)
