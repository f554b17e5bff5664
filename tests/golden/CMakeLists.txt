# NAME.gpulog was written on a real GPU, or by host code, and NAME.txt is what the same run printed live. Every later
# release must read these files, so they are added to and never replaced.
file(GLOB logs CONFIGURE_DEPENDS *.gpulog)
foreach(log IN LISTS logs)
  cmake_path(GET log STEM LAST_ONLY name)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt)
    gpulog_add_viewer_test(golden/${name} golden)
    set_property(TEST golden/${name} APPEND PROPERTY ENVIRONMENT GPULOG_GOLDEN=${log})
  endif()
endforeach()
