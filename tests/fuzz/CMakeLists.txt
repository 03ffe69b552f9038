add_library(fuzz_readers OBJECT readers.c)
target_link_libraries(fuzz_readers PRIVATE fw_flags)

if(FIELDWORK_FUZZ)
  fw_add_program(fuzz $<TARGET_OBJECTS:fuzz_readers> $<TARGET_OBJECTS:fw_solver_list>)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
