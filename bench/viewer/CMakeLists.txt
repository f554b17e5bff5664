foreach(name make_log per_thread)
  add_executable(bench_${name} ${name}.c)
  target_link_libraries(bench_${name} PRIVATE gpulog_sample)
endforeach()
