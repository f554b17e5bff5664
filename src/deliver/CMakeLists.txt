gpulog_add_part(deliver collector.c lines.c log_file.c losses.c output.c queue.c sinks.c)
