gpulog_add_part(settings job.c rules.c settings.c)
