fw_add_program(fieldwork arguments.c bench.c check.c devices.c help.c image.c main.c run.c solvers.c)

list(JOIN solvers ") SOLVER(" listed)
set_source_files_properties(solvers.c PROPERTIES COMPILE_OPTIONS "-DFW_SOLVERS=SOLVER(${listed})")
