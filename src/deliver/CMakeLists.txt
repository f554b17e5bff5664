gpulog_add_part(deliver
  collector.c formats.c log_file.c log_name.c log_sink.c losses.c output.c previous.c queue.c
  rate.c sinks.c)
