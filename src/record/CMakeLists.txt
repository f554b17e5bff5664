gpulog_add_part(record filter.c group.c last.c site.c)
