add_subdirectory(../fuzz fuzz)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
  add_subdirectory(../../bench/viewer bench)
endif()
