# Random programs with one planted failure each, under gpulog-run --locate.
gpulog_add_gpu_test(planted/programs python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py 0 100)
set_tests_properties(planted/programs PROPERTIES TIMEOUT 3000 RUN_SERIAL ON)
set_property(TEST planted/programs PROPERTY ENVIRONMENT
  BUILD=${PROJECT_BINARY_DIR} CUDACXX=${CMAKE_CUDA_COMPILER})
