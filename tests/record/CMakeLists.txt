foreach(name filter group last pool site)
  gpulog_add_test(record/${name} ${name}.c)
endforeach()
