# Everything but the command line is gathered in fw_library, for the program and the tests to link.
add_library(fw_library INTERFACE)
target_link_libraries(fw_library INTERFACE fw_flags)

# Objects, not archives: kernel tables are weak symbols, which pull nothing out of an archive.
function(fw_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PUBLIC fw_flags)
  target_link_libraries(fw_library INTERFACE ${target} $<TARGET_OBJECTS:${target}>)
endfunction()

# fw_add_sources(FILE... [LIBRARIES TARGET...]): this folder's plain C, as the target fw_<folder>.
function(fw_add_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" LIBRARIES)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  fw_add_objects(fw_${folder} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(fw_${folder} PUBLIC ${arg_LIBRARIES})
endfunction()

# fw_add_kernels(NAME BITS 32 64 [UNFUSED] CPU FILE... CUDA FILE...): compiles the files once for each precision
# and instruction set. CUDA files lie in cuda/<folder>/. UNFUSED forbids fused multiply-adds.
function(fw_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg UNFUSED "" "BITS;CPU;CUDA")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  list(TRANSFORM arg_CUDA PREPEND ${PROJECT_SOURCE_DIR}/cuda/${folder}/)
  if(FIELDWORK_FUZZ) # no reader calls them, and clang takes many minutes to instrument them
    set_source_files_properties(${arg_CPU} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  endif()
  set(sets ${FIELDWORK_INSTRUCTIONS})
  if(FW_HAS_CUDA AND arg_CUDA)
    list(APPEND sets cuda)
  endif()
  foreach(bits IN LISTS arg_BITS)
    foreach(set IN LISTS sets)
      set(target ${name}_${set}_${bits})
      if(set STREQUAL cuda)
        fw_add_objects(${target} ${arg_CUDA})
        target_compile_options(${target} PRIVATE --fmad=$<IF:$<BOOL:${arg_UNFUSED}>,false,true>)
      else()
        fw_add_objects(${target} ${arg_CPU})
        target_compile_options(${target} PRIVATE ${FW_KERNEL_FLAGS} ${FW_FLAGS_${set}}
                                                 -ffp-contract=$<IF:$<BOOL:${arg_UNFUSED}>,off,fast>)
      endif()
      target_compile_definitions(${target} PRIVATE FW_BITS=${bits} FW_VARIANT=${set}_${bits})
    endforeach()
  endforeach()
endfunction()

# Has an executable find libraries in ../lib once installed.
function(fw_use_bundled_libraries target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
endfunction()

function(fw_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE fw_library)
  fw_use_bundled_libraries(${target})
endfunction()
