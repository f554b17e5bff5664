gpulog_add_part(image cubin.c dump.c elf.c fatbin.c image.c lines.c merged.c numbering.c triton.c)
target_include_directories(gpulog_image SYSTEM PRIVATE ${GPULOG_ZSTD_INCLUDE} ${GPULOG_LZ4_INCLUDE})
target_link_libraries(gpulog_image INTERFACE ${GPULOG_ZSTD} ${GPULOG_LZ4})
