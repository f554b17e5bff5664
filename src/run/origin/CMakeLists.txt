gpulog_add_part(origin cpython.c memo.c python.c stack.c symbols.c)
