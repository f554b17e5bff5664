include_directories(.)

# gpulog_add_test(file/damage damage.c ...) builds a test of code that needs no CUDA.
function(gpulog_add_test name)
  string(REPLACE / _ target test_${name})
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE gpulog_offline)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300)
endfunction()

foreach(folder record text file dump)
  add_subdirectory(${folder})
endforeach()
