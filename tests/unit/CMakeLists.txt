pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# One program, since each that links CUDA carries a copy of its runtime. A file's tests register themselves.
list(TRANSFORM solvers APPEND /*.c OUTPUT_VARIABLE solver_tests)
file(GLOB sources CONFIGURE_DEPENDS *.c ${solver_tests})
fw_add_program(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE PkgConfig::CMOCKA)
add_test(NAME unit_tests COMMAND unit_tests)
set_tests_properties(unit_tests PROPERTIES TIMEOUT 900)

# Preloaded by the fault tests.
add_library(signal_at MODULE ../cluster/signal_at.c)
target_compile_definitions(signal_at PRIVATE _GNU_SOURCE)
target_link_libraries(signal_at PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(signal_at PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
