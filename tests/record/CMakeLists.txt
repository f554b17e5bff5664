foreach(name filter group last site)
  gpulog_add_test(record/${name} ${name}.c)
endforeach()
