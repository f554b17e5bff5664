# Random programs, with and without gpulog-run.
gpulog_add_gpu_test(differential/programs python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py 0 200)
set_tests_properties(differential/programs PROPERTIES TIMEOUT 3000)
set_property(TEST differential/programs PROPERTY ENVIRONMENT
  BUILD=${PROJECT_BINARY_DIR} CUDACXX=${CMAKE_CUDA_COMPILER})
