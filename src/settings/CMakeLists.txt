gpulog_add_part(settings job.c read.c rules.c table.c)
