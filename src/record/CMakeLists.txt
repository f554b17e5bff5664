gpulog_add_part(record group.c site.c)
