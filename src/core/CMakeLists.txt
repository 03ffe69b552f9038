file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX no_gpu.c)
fw_add_sources(${sources} LIBRARIES MPI::MPI_C)
list(JOIN FIELDWORK_INSTRUCTIONS ", " built)
set_source_files_properties(cpu_backend.c PROPERTIES COMPILE_DEFINITIONS "FW_BUILT_INSTRUCTIONS=\"${built}\"")

if(FW_HAS_CUDA)
  fw_add_objects(fw_gpu ${PROJECT_SOURCE_DIR}/cuda/core/backend.c)
  target_link_libraries(fw_gpu PUBLIC CUDA::cudart_static stdc++) # for the launch stubs that nvcc writes
else()
  fw_add_objects(fw_gpu no_gpu.c)
endif()
