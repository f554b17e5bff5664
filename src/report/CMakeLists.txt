gpulog_add_part(report history.c host_log.c kernels.c report.c stream.c suspects.c)
