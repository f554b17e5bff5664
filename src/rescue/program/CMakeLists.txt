add_executable(gpulog-rescue main.c takeover.c)
target_link_libraries(gpulog-rescue PRIVATE gpulog_internal)
