add_executable(gpulog-dump main.c)
target_link_libraries(gpulog-dump PRIVATE gpulog_offline)
install(TARGETS gpulog-dump)
