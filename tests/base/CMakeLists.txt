gpulog_add_test(base/pool pool.c)
