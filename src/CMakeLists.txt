foreach(part base record text file)
  add_subdirectory(${part})
  list(APPEND offline_objects $<TARGET_OBJECTS:gpulog_${part}>)
endforeach()

# Everything that needs no CUDA, with its private headers, for gpulog's own programs and tests.
add_library(gpulog_offline STATIC ${offline_objects})
target_include_directories(gpulog_offline PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(gpulog_offline PUBLIC ZLIB::ZLIB Threads::Threads m)

add_subdirectory(dump)
