cmake_minimum_required(VERSION 3.24)

file(STRINGS include/gpulog/constants.h version REGEX "define GPULOG_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(gpulog VERSION ${version} DESCRIPTION "printf and logging for CUDA kernels" LANGUAGES C)

option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
include(GNUInstallDirs)
include(cmake/Compile.cmake)

add_subdirectory(src)

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()
