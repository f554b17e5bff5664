gpulog_add_part(record filter.c glob.c group.c last.c maker.c site.c)
