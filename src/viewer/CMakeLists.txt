# An archive, from which the viewer takes only what reads and writes files.
add_library(fw_files STATIC)
target_link_libraries(fw_files PUBLIC fw_io fw_core)

add_executable(fieldwork-view bodies.c camera.c canvas.c frames.c main.c snapshots.c window.c)
target_compile_definitions(fieldwork-view PRIVATE GLFW_INCLUDE_GLCOREARB GL_GLEXT_PROTOTYPES)
target_link_libraries(fieldwork-view PRIVATE fw_files PkgConfig::GLFW)
fw_use_bundled_libraries(fieldwork-view)
