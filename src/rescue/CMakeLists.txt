add_executable(gpulog-rescue holdings.c main.c settle.c)
target_link_libraries(gpulog-rescue PRIVATE gpulog_internal)
