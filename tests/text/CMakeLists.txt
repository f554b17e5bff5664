foreach(name against_snprintf escape format join lines)
  gpulog_add_test(text/${name} ${name}.c)
endforeach()
