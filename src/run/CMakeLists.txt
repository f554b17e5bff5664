# Always optimized and never sanitized: its dlsym must end in a jump, and runs before any sanitizer
# has started.
add_library(gpulog_preload MODULE preload.c)
target_include_directories(gpulog_preload PRIVATE ..)
target_compile_options(gpulog_preload PRIVATE -O2 -fno-lto -fno-sanitize=all -Wno-pedantic)
target_compile_definitions(gpulog_preload PRIVATE
  GL_LIBRARY="$<TARGET_SONAME_FILE_NAME:gpulog_shared>")
target_link_libraries(gpulog_preload PRIVATE ${CMAKE_DL_LIBS})
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/preload.map)
set_target_properties(gpulog_preload PROPERTIES LINK_DEPENDS ${versions}
  LINK_OPTIONS "LINKER:-Bsymbolic;LINKER:--version-script=${versions}")

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_executable(gpulog-run main.c)
target_compile_definitions(gpulog-run PRIVATE
  GL_PRELOAD="$<TARGET_FILE_NAME:gpulog_preload>" GL_INSTALLED_LIBRARIES="${libraries}")
target_link_libraries(gpulog-run PRIVATE gpulog_offline)
add_dependencies(gpulog-run gpulog_preload gpulog_shared)
