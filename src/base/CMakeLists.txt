gpulog_add_part(base buffer.c descriptor.c map.c now.c pool.c quantity.c thread.c vector.c words.c)
