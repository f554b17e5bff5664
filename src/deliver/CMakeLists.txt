gpulog_add_part(deliver collector.c lines.c losses.c output.c queue.c)
