# The PyTorch and CuPy examples need the Python package, so tests/python runs them.
add_executable(with_gpu with_gpu.c)
target_include_directories(with_gpu PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(with_gpu PRIVATE CUDA::cudart_static)

foreach(name thrust_functor overlap)
  add_executable(${name} ${name}.cu)
  target_link_libraries(${name} PRIVATE gpulog::gpulog)
endforeach()
gpulog_add_gpu_test(frameworks/thrust with_gpu $<TARGET_FILE:thrust_functor>)

find_package(Python 3.10 COMPONENTS Interpreter)
if(Python_FOUND)
  gpulog_add_gpu_test(frameworks/overlap with_gpu ${Python_EXECUTABLE}
    ${CMAKE_CURRENT_SOURCE_DIR}/check_overlap.py $<TARGET_FILE:overlap> $<TARGET_FILE:gpulog-dump>)
endif()

if(NOT TARGET CUDA::nvrtc OR NOT TARGET CUDA::cuda_driver)
  message(STATUS "gpulog: this CUDA toolkit has no NVRTC or no driver stub, so no NVRTC example")
  return()
endif()

set(kernel ${CMAKE_CURRENT_SOURCE_DIR}/squares.cu)
set(headers ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device)
add_executable(nvrtc nvrtc.c)
target_link_libraries(nvrtc PRIVATE gpulog::gpulog CUDA::nvrtc CUDA::cuda_driver)
gpulog_add_gpu_test(frameworks/nvrtc with_gpu $<TARGET_FILE:nvrtc> ${kernel} ${headers})

# A cubin fits one architecture, so it is made when the test runs and the GPU is known.
list(TRANSFORM headers PREPEND -I)
gpulog_add_gpu_test(frameworks/make_cubin with_gpu ${CMAKE_CUDA_COMPILER}
  -cubin -arch=native -std=c++17 -DGPULOG_MODULE ${headers} ${kernel} -o squares.cubin)
gpulog_add_gpu_test(frameworks/cubin with_gpu $<TARGET_FILE:nvrtc> squares.cubin)
set_tests_properties(frameworks/make_cubin PROPERTIES FIXTURES_SETUP cubin)
set_tests_properties(frameworks/cubin PROPERTIES FIXTURES_REQUIRED cubin)
