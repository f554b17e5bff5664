# tests/examples runs these. cute.cu needs CUTLASS, so tests/package builds it.
foreach(name hello first_nan overrun deadlock race service training graph_training)
  add_executable(${name} ${name}.cu)
  target_link_libraries(${name} PRIVATE gpulog::gpulog)
endforeach()

add_executable(roots roots.cu)

add_subdirectory(frameworks)
