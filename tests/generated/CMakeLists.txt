# Random kernels against a CPU reference.
find_package(Python 3.10 COMPONENTS Interpreter)
if(NOT Python_FOUND OR NOT TARGET CUDA::nvrtc OR NOT TARGET CUDA::cuda_driver)
  message(STATUS "gpulog: no Python, NVRTC or driver stub, so no generated kernels")
  return()
endif()

add_executable(launch_generated launch.c)
target_link_libraries(launch_generated PRIVATE gpulog::gpulog CUDA::cudart_static CUDA::cuda_driver)

function(add_generated way first_seed count)
  gpulog_add_gpu_test(generated/${way}
    ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${way} ${first_seed} ${count})
  set_tests_properties(generated/${way} PROPERTIES TIMEOUT 3000 RUN_SERIAL ON)
  set_property(TEST generated/${way} PROPERTY ENVIRONMENT SOURCE=${PROJECT_SOURCE_DIR}
    BUILD=${PROJECT_BINARY_DIR} CUDACXX=${CMAKE_CUDA_COMPILER}
    NVRTC_LIBRARY=$<TARGET_FILE:CUDA::nvrtc>)
endfunction()
add_generated(native 0 300)
add_generated(ptx 0 300)
add_generated(debug 300 40)
add_generated(nvrtc 340 40)
add_generated(sm_90a 500 60)
if(TARGET gpulog-run)
  add_generated(run 400 100)
endif()
