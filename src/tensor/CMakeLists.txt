gpulog_add_part(tensor job.c sites.c)
