add_executable(write_log write_log.c)
target_link_libraries(write_log PRIVATE gpulog_sample)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
set(pytest ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
  GPULOG_WRITE_LOG=$<TARGET_FILE:write_log>
  ${Python_EXECUTABLE} -m pytest -p no:cacheprovider)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME python/read COMMAND ${pytest} ${here}/test_read.py ${here}/test_parquet.py)
