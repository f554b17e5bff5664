gpulog_add_part(base buffer.c descriptor.c now.c pool.c quantity.c thread.c words.c)
