gpulog_add_test(ring/names names.c)
gpulog_add_test(ring/timeline timeline.c)
