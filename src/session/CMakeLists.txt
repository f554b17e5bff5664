gpulog_add_part(session
  background.c calls.c check.c control.c cuprintf.c devices.c drain.c early.c host.c
  host_format.c late.c launch.c marks.c round.c session.c standby.c start.c stop.c tensor.c)
target_include_directories(gpulog_session SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
