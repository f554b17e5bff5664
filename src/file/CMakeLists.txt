gpulog_add_part(file ../base/buffer.h)
set_target_properties(gpulog_file PROPERTIES LINKER_LANGUAGE C)
