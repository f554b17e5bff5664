# How gpulog's own code is compiled. None of it reaches a program that links gpulog.
option(GPULOG_WERROR "Treat warnings as errors" OFF)
set(GPULOG_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
# Otherwise CMake omits -std where gcc defaults to C++17, and clang-tidy assumes C++14.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wmissing-prototypes>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(GPULOG_WERROR)
  add_compile_options($<IF:$<COMPILE_LANGUAGE:CUDA>,-Werror=all-warnings,-Werror>)
endif()
if(GPULOG_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${GPULOG_SANITIZE};-fno-sanitize-recover=all;-g>")
  string(REPLACE , "$<COMMA>" sanitizers ${GPULOG_SANITIZE})
  add_link_options($<HOST_LINK:-fsanitize=${sanitizers}>)
endif()

# One folder of src/, compiled once for the static and the shared libraries.
function(gpulog_add_part name)
  add_library(gpulog_${name} OBJECT ${ARGN})
  # objcopy, which makes the static library's names local, needs machine code.
  target_compile_options(gpulog_${name} PRIVATE -fno-lto)
  target_include_directories(gpulog_${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device ${PROJECT_SOURCE_DIR}/src
    ${ZLIB_INCLUDE_DIRS})
endfunction()
