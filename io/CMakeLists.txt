file(GLOB sources CONFIGURE_DEPENDS *.c)
fw_add_sources(${sources} LIBRARIES hdf5::hdf5_hl hdf5::hdf5 MPI::MPI_C PkgConfig::CFITSIO PkgConfig::YAML
                                    PNG::PNG)
