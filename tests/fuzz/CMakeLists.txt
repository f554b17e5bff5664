# The targets are always compiled, so that they keep up with the code. scripts/fuzz links them.
option(GPULOG_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)

set(names file format filter)
if(TARGET gpulog_image)
  list(APPEND names dump image)
endif()
foreach(name ${names})
  if(GPULOG_FUZZ)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE gpulog_viewer $<TARGET_NAME_IF_EXISTS:gpulog_image>)
endforeach()

add_executable(fuzz_seeds seeds.c)
target_link_libraries(fuzz_seeds PRIVATE gpulog_sample)
