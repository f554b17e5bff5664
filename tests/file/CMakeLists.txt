add_library(gpulog_sample STATIC sample.c)
target_include_directories(gpulog_sample PUBLIC ..)
target_link_libraries(gpulog_sample PUBLIC gpulog_offline)

foreach(name damage reader round_trip short_chunks)
  gpulog_add_test(file/${name} ${name}.c)
  target_link_libraries(test_file_${name} PRIVATE gpulog_sample)
endforeach()

add_executable(test_make_sample make_sample.c)
target_link_libraries(test_make_sample PRIVATE gpulog_sample)

# The program in the reader's manual, which tests/dump/files.py runs.
set(manual ${PROJECT_SOURCE_DIR}/docs/reader.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} page)
string(REGEX MATCH "```c\n([^`]*)```" page "${page}")
file(CONFIGURE OUTPUT manual.c CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(test_reader_manual ${CMAKE_CURRENT_BINARY_DIR}/manual.c)
target_link_libraries(test_reader_manual PRIVATE gpulog_offline)
