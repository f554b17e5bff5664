gpulog_add_part(origin cpython.c memo.c origin.c python.c stack.c symbols.c)
