# Writes version.h at every build, and touches it only when the revision has changed.
if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND git describe --always --dirty --abbrev=12 WORKING_DIRECTORY ${SOURCE}
                  OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT revision)
    set(revision "unknown revision")
  endif()
  file(CONFIGURE OUTPUT ${HEADER} CONTENT
       "#define FW_VERSION \"${VERSION}\"\n#define FW_REVISION \"${revision}\"\n#define FW_COMPILERS \"${COMPILERS}\"\n")
  return()
endif()

set(compilers "${CMAKE_C_COMPILER_ID} C ${CMAKE_C_COMPILER_VERSION}")
if(FW_HAS_CUDA)
  string(APPEND compilers ", CUDA ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
set(header ${PROJECT_BINARY_DIR}/generated/version.h)
add_custom_target(fw_write_version BYPRODUCTS ${header} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${header} -DVERSION=${PROJECT_VERSION}
          -DCOMPILERS=${compilers} -P ${CMAKE_CURRENT_LIST_FILE})
add_library(fw_version INTERFACE)
target_include_directories(fw_version INTERFACE ${PROJECT_BINARY_DIR}/generated)
add_dependencies(fw_version fw_write_version)
