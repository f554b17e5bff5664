gpulog_add_test(ring/names names.c)
