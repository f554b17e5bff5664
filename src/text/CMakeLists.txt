gpulog_add_part(text ../base/buffer.h)
set_target_properties(gpulog_text PROPERTIES LINKER_LANGUAGE C)
