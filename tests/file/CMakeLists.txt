add_library(gpulog_sample STATIC sample.c)
target_include_directories(gpulog_sample PUBLIC ..)
target_link_libraries(gpulog_sample PUBLIC gpulog_offline)

foreach(name round_trip)
  gpulog_add_test(file/${name} ${name}.c)
  target_link_libraries(test_file_${name} PRIVATE gpulog_sample)
endforeach()
