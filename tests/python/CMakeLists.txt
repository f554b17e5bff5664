add_executable(write_log write_log.c)
target_link_libraries(write_log PRIVATE gpulog_sample)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python GPULOG_WRITE_LOG=$<TARGET_FILE:write_log>)
if(GPULOG_SANITIZE MATCHES address)
  # The interpreter is not built with the sanitizer, and does not free all of its memory.
  foreach(library libasan.so libstdc++.so)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${library}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(APPEND preload ${path}:)
  endforeach()
  list(APPEND environment LD_PRELOAD=${preload} ASAN_OPTIONS=detect_leaks=0)
endif()

function(add_pytest name)
  add_test(NAME python/${name} COMMAND ${CMAKE_COMMAND} -E env ${environment} ${ARGN}
    ${Python_EXECUTABLE} -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(python/${name} PROPERTIES TIMEOUT 600)
endfunction()

add_pytest(read)
add_pytest(parquet)
set(tests ${PROJECT_SOURCE_DIR}/tests)
add_pytest(tensors GPULOG_BIN=$<TARGET_FILE_DIR:gpulog-dump>
  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${tests}/dump:${tests}/file:${tests}/golden)
if(TARGET gpulog_shared)
  add_pytest(capture)
endif()
if(GPULOG_KERNELS AND TARGET CUDA::nvrtc)
  add_pytest(nvrtc NVRTC_LIBRARY=$<TARGET_FILE:CUDA::nvrtc> CUDACXX=${CMAKE_CUDA_COMPILER})
endif()
if(GPULOG_KERNELS)
  add_pytest(gpu)
  set_tests_properties(python/gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "= [0-9]+ skipped in ")
endif()
