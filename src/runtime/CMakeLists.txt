gpulog_add_part(runtime
  background.c check.c configure.c cuprintf.c devices.c drain.c host.c host_format.c round.c
  session.c start.c stop.c)
target_include_directories(gpulog_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
