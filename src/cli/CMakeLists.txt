list(JOIN solvers ") SOLVER(" listed)
add_library(fw_solver_list OBJECT solvers.c)
target_link_libraries(fw_solver_list PRIVATE fw_flags)
target_compile_options(fw_solver_list PRIVATE "-DFW_SOLVERS=SOLVER(${listed})")

fw_add_program(fieldwork arguments.c bench.c check.c devices.c help.c image.c main.c run.c
               $<TARGET_OBJECTS:fw_solver_list>)
