include_directories(.)

# gpulog_add_test(file/damage damage.c ...) builds a test of code that needs no CUDA.
function(gpulog_add_test name)
  string(REPLACE / _ target test_${name})
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE gpulog_offline)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

# gpulog_add_gpu_test(gpu/order <command...>) registers a test that needs a GPU. Where there is none
# the command says why and exits with 77, or fails if GPULOG_REQUIRE_GPU=1.
function(gpulog_add_gpu_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

gpulog_add_present(record text file ring deliver dump)
if(GPULOG_CUDA)
  gpulog_add_present(runtime simulated)
endif()
if(GPULOG_KERNELS)
  gpulog_add_present(compile gpu package)
endif()
