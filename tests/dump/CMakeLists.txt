# gpulog_add_viewer_test(dump/diff diff [TEST...]) runs a Python module's tests of gpulog-dump.
function(gpulog_add_viewer_test name)
  if(NOT TARGET Python3::Interpreter)
    find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  endif()
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${tests}/dump/harness.py ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "GPULOG_BIN=$<TARGET_FILE_DIR:gpulog-dump>;PYTHONPATH=${tests}/file:${tests}/golden")
endfunction()

foreach(name diff exports files filters last_launches marks names neighbours odd_logs order pieces
    readme reports searches shortcuts summaries tensors tile_formats troubles usage)
  gpulog_add_viewer_test(dump/${name} ${name})
endforeach()
