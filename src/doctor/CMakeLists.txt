add_executable(gpulog-doctor main.c probe.cu)
target_link_libraries(gpulog-doctor PRIVATE gpulog_internal)
add_dependencies(gpulog-doctor gpulog-rescue)
# It must run on whatever GPU it is asked about.
set_target_properties(gpulog-doctor PROPERTIES CUDA_ARCHITECTURES all-major)
