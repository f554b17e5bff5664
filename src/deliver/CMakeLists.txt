gpulog_add_part(deliver
  collector.c lines.c log_file.c log_sink.c losses.c output.c queue.c rate.c sinks.c)
