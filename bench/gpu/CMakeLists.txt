add_executable(bench_gpu main.cu writer.cu idle.cu saxpy.cu matmul.cu training.cu pipeline.cu
  launches.cu spans.cu verify.c)
target_link_libraries(bench_gpu PRIVATE gpulog_internal)
target_compile_definitions(bench_gpu PRIVATE GPULOG_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(bench_gpu gpulog-rescue gpulog-dump)

# wgmma exists only in code for sm_90a, which has to take the place of any code for sm_90.
add_library(bench_wgmma OBJECT wgmma.cu)
target_link_libraries(bench_wgmma PRIVATE gpulog_internal)
set_target_properties(bench_wgmma PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_compile_options(bench_wgmma PRIVATE -gencode=arch=compute_90a,code=sm_90a)
target_link_libraries(bench_gpu PRIVATE bench_wgmma)
