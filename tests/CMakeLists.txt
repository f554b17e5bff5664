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

# gpulog_add_script_test(compile/headers headers.sh) runs a script that uses support/script.sh.
function(gpulog_add_script_test name script)
  add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
    CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CUDACXX=${CMAKE_CUDA_COMPILER}
    CUDA_INCLUDE=${cuda_include} CUTLASS=${GPULOG_CUTLASS})
endfunction()

# The same, for a script that needs a GPU.
function(gpulog_add_gpu_script name)
  gpulog_add_script_test(${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu)
endfunction()

set(GPULOG_CUTLASS ${PROJECT_SOURCE_DIR}/.toolkit/cutlass CACHE PATH
  "CUTLASS's include folder, for the tests and the example that use it")

set(folders base record text file ring dump page golden fuzz)
if(GPULOG_CUDA)
  list(APPEND folders runtime simulated machine)
endif()
if(GPULOG_KERNELS)
  list(APPEND folders compile gpu generated package examples)
endif()
if(TARGET gpulog-run)
  list(APPEND folders run)
endif()
if(TARGET gpulog-run AND GPULOG_KERNELS)
  list(APPEND folders differential planted)
endif()
if(GPULOG_PYTHON)
  list(APPEND folders python)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()
