# fw_flags carries what every source is compiled with.
set(CMAKE_C_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(fw_flags INTERFACE)
target_include_directories(fw_flags INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(fw_flags INTERFACE _GNU_SOURCE)
target_link_libraries(fw_flags INTERFACE OpenMP::OpenMP_C m)

set(c_flags -Wall -Wextra -Wshadow -Wdouble-promotion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
            -Wno-unused-parameter -Wno-missing-field-initializers -fno-math-errno)
set(cuda_flags "")
if(FIELDWORK_WERROR)
  list(APPEND c_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings)
endif()
if(FIELDWORK_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND c_flags ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_link_options(fw_flags INTERFACE ${sanitizers})
endif()
if(FIELDWORK_FUZZ)
  list(APPEND c_flags -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow -w) # NULL + 0 ends empty lists
  list(APPEND c_flags "-DCMPLX(x,y)=__builtin_complex((double)(x),(double)(y))") # which glibc hides from clang
endif()
target_compile_options(fw_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_flags}>"
                                          "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

set(FW_KERNEL_FLAGS -fno-trapping-math -Wno-psabi)
set(FW_FLAGS_baseline "")
set(FW_FLAGS_avx2 -mavx2 -mfma -mbmi2 -mprfchw)
set(FW_FLAGS_avx512 ${FW_FLAGS_avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512)
