add_executable(run_patch patch.c)
target_link_libraries(run_patch PRIVATE gpulog_image gpulog_offline)

set(machine ${PROJECT_SOURCE_DIR}/tests/machine)
add_library(stand_in_libcuda SHARED libcuda.cpp
  ${machine}/driver.cpp ${machine}/libraries.cpp ${machine}/memory.cpp ${machine}/modules.cpp)
set_target_properties(stand_in_libcuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(stand_in_libcuda PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(stand_in_libcuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in_libcuda PUBLIC simulated_warps PRIVATE gpulog::gpulog)
# As in the real one, its own references do not lead to the hooks.
target_link_options(stand_in_libcuda PRIVATE LINKER:-Bsymbolic-functions)
add_executable(run_hooks hooks.cpp)
target_link_libraries(run_hooks PRIVATE stand_in_libcuda Threads::Threads ${CMAKE_DL_LIBS})

foreach(name command hooks images writer)
  gpulog_add_script_test(run/${name} ${name}.sh)
endforeach()
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
add_test(NAME run/hook_list COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/hook_list.py
  ${cuda_headers}/cuda.h ${PROJECT_SOURCE_DIR}/src/run/hooks.h)

if(NOT GPULOG_KERNELS)
  return()
endif()

add_executable(prints prints.cu)
target_compile_options(prints PRIVATE -UNDEBUG -Xcompiler=-Wno-format -diag-suppress=181,225,269)
add_executable(harmless harmless.cu)
add_executable(run_logs logs.cu)
target_link_libraries(run_logs PRIVATE gpulog::gpulog)
if(TARGET CUDA::cuda_driver)
  add_executable(run_contexts contexts.cu)
  target_link_libraries(run_contexts PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
endif()

foreach(way code ptx packed rdc rdc_ptx debug specific shared plugin)
  gpulog_add_gpu_script(run/build/${way} builds.sh ${way})
endforeach()
foreach(name unchanged harmless formats flood endings fallback contexts logs names sanitizer ranks cute)
  gpulog_add_gpu_script(run/${name} programs.sh ${name})
endforeach()
foreach(name triton compiled extension numba cupy pallas neighbours example)
  gpulog_add_gpu_script(run/python/${name} frameworks.sh ${name})
endforeach()
