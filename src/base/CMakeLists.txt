gpulog_add_part(base buffer.c pool.c words.c)
