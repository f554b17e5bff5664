# Adds each folder, and appends its target to `parts` and its objects to `objects`.
macro(add_parts)
  foreach(part ${ARGN})
    add_subdirectory(${part})
    list(APPEND parts gpulog_${part})
    list(APPEND objects $<TARGET_OBJECTS:gpulog_${part}>)
  endforeach()
endmacro()

# Offers a library to programs as gpulog::<name>, here as in the installed package.
function(publish target name)
  add_library(gpulog::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/device>"
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

set(parts "")
set(objects "")
set(system_libraries ZLIB::ZLIB pthread m ${CMAKE_DL_LIBS})

# While the major version is 0, each minor one may change the structs that a program has compiled in.
set(soversion ${PROJECT_VERSION_MAJOR})
if(PROJECT_VERSION_MAJOR EQUAL 0)
  string(APPEND soversion .${PROJECT_VERSION_MINOR})
endif()

function(add_shared_library target)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  add_library(${target} SHARED ${objects})
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${soversion} LINK_DEPENDS ${exports})
  target_link_libraries(${target} PRIVATE ${system_libraries})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs)
endfunction()

add_parts(base record text file)
add_shared_library(gpulog_reader)
publish(gpulog_reader reader)

# Everything that needs no CUDA, with its private headers, for gpulog's own programs and tests.
add_parts(ring tensor settings report deliver)
add_library(gpulog_offline STATIC ${objects})
target_include_directories(gpulog_offline PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device .)
target_link_libraries(gpulog_offline PUBLIC ${system_libraries})

add_subdirectory(dump)
add_subdirectory(run/origin)

find_path(GPULOG_ZSTD_INCLUDE zstd.h)
find_library(GPULOG_ZSTD zstd)
find_path(GPULOG_LZ4_INCLUDE lz4.h)
find_library(GPULOG_LZ4 lz4)
if(GPULOG_ZSTD_INCLUDE AND GPULOG_ZSTD AND GPULOG_LZ4_INCLUDE AND GPULOG_LZ4)
  add_subdirectory(run/image)
elseif(GPULOG_CUDA)
  message(NOTICE "gpulog: gpulog-run is not built, since it needs libzstd and liblz4")
endif()

if(NOT GPULOG_CUDA)
  return()
endif()

# nvcc's flags for the library's own kernels: machine code that runs on every GPU that it knows.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE major_codes)
string(REGEX MATCHALL "sm_(70|75|80|87|90|1.0)" major_codes "${major_codes}")
list(TRANSFORM major_codes REPLACE "sm_(.*)" "-gencode=arch=compute_\\1,code=sm_\\1")
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND major_codes -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()

add_parts(cuda rescue session)

# The whole library with its private headers, for gpulog's own programs and tests.
add_library(gpulog_internal STATIC ${objects})
target_include_directories(gpulog_internal PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device .)
target_link_libraries(gpulog_internal PUBLIC CUDA::cudart_static ${system_libraries})

# The default, since all libraries in a process then share one session. It is never unloaded: its
# threads and its exit handler outlive a plugin that brought it in.
add_shared_library(gpulog_shared)
target_link_libraries(gpulog_shared PRIVATE CUDA::cudart_static)
target_link_options(gpulog_shared PRIVATE LINKER:-z,nodelete)
publish(gpulog_shared gpulog)

# The static library holds one object, so that the gl_ names can be local and clash with none of a
# program's. Other hidden symbols stay: they are the compiler's, and the linker must merge them.
set(whole ${CMAKE_CURRENT_BINARY_DIR}/gpulog.o)
add_custom_command(OUTPUT ${whole} DEPENDS ${parts} ${objects} COMMAND_EXPAND_LISTS VERBATIM
  COMMAND ${CMAKE_LINKER} -r -o ${whole}.linked ${objects}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=gl_* ${whole}.linked ${whole}
  BYPRODUCTS ${whole}.linked)

# It takes the cudart that the linking target asks for, and CMake's default if that has no kernels.
# No library lies beside gpulog-rescue here, so the program is told where that is.
set(wanted_runtime $<UPPER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_BINDIR BASE_DIRECTORY $<INSTALL_PREFIX>
  OUTPUT_VARIABLE installed_programs)
add_library(gpulog_static STATIC ${whole})
set_target_properties(gpulog_static PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(gpulog_static INTERFACE
  $<$<STREQUAL:${wanted_runtime},SHARED>:CUDA::cudart>
  $<$<NOT:$<IN_LIST:${wanted_runtime},SHARED$<SEMICOLON>NONE>>:CUDA::cudart_static>
  ${system_libraries})
target_compile_definitions(gpulog_static INTERFACE
  $<BUILD_INTERFACE:GPULOG_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}">
  $<INSTALL_INTERFACE:GPULOG_PROGRAMS="${installed_programs}">)
publish(gpulog_static static)

add_library(gpulog_cuprintf INTERFACE)
target_link_libraries(gpulog_cuprintf INTERFACE gpulog_shared)
target_include_directories(gpulog_cuprintf INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/device/cuprintf>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/gpulog/cuprintf>)
publish(gpulog_cuprintf cuprintf)

add_subdirectory(rescue/program)
if(TARGET gpulog_image)
  add_subdirectory(run)
  add_subdirectory(run/hooks)
endif()

# CMake rejects a CUDA feature in a folder that has not enabled CUDA, once another folder has. So an
# outer project with no CUDA, as yet, is left with nvcc's default, which is C++17.
get_directory_property(top_has_cuda DIRECTORY ${CMAKE_SOURCE_DIR}
  DEFINITION CMAKE_CUDA_COMPILER_LOADED)
set(standard $<INSTALL_INTERFACE:cuda_std_17>)
if(top_has_cuda)
  set(standard cuda_std_17)
endif()
foreach(library gpulog_shared gpulog_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gpulog)
  target_compile_features(${library} INTERFACE ${standard})
  add_dependencies(${library} gpulog-rescue)
endforeach()

if(GPULOG_KERNELS)
  add_subdirectory(doctor)
  # CUDA 12's all-major starts below sm_70.
  if(CUDAToolkit_VERSION_MAJOR LESS 13)
    set_target_properties(gpulog-doctor PROPERTIES CUDA_ARCHITECTURES "70-real;80-real;90")
  endif()
endif()
