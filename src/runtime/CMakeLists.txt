gpulog_add_part(runtime
  attach.c background.c binding.c channel.c check.c coverage.c cuprintf.c diagnosis.c drain.c
  history.c host.c host_format.c log_file.c misspelt.c modules.c process.c quantity.c report.c
  rescuer.c round.c rules.c session.c settings.c sinks.c spawn.c start.c station.c stop.c)
target_include_directories(gpulog_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
