# The installed tree. Nothing in it names the prefix, so it can be moved or unpacked anywhere.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/Manuals.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpulog)
set(generated ${PROJECT_BINARY_DIR}/package)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_INCLUDEDIR BASE_DIRECTORY [[${prefix}]]
  OUTPUT_VARIABLE pc_includedir)

# nvcc and the host compiler both take these flags, which rules out -Wl, and -pthread.
function(install_pkg_config name description cflags libs)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/gpulog.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
set(find_shared [[-L${libdir} -Xlinker -rpath=${libdir}]])

install(DIRECTORY include/gpulog device/gpulog TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
foreach(program gpulog-dump gpulog-run gpulog-doctor)
  if(TARGET ${program})
    gpulog_install_manual(${program} ${CMAKE_INSTALL_DATAROOTDIR} COMMAND ${program} DEPENDS ${program})
  endif()
endforeach()
install(TARGETS gpulog_reader gpulog-dump EXPORT gpulog-targets)
install_pkg_config(gpulog-reader "Reads gpulog's files, with no CUDA" ""
  "${find_shared} -lgpulog_reader")

if(GPULOG_CUDA)
  install(DIRECTORY device/cuprintf DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpulog)
  install(TARGETS gpulog_shared gpulog_cuprintf EXPORT gpulog-targets)
  install(TARGETS gpulog_static EXPORT gpulog-static-targets)
  install(TARGETS gpulog-rescue)
  install(EXPORT gpulog-static-targets NAMESPACE gpulog:: DESTINATION ${package_folder})
  install_pkg_config(gpulog "${PROJECT_DESCRIPTION}" "" "${find_shared} -lgpulog")
  install_pkg_config(gpulog-cuprintf "The old cuPrintf interface, on top of gpulog"
    [[ -I${includedir}/gpulog/cuprintf]] "${find_shared} -lgpulog")
  install_pkg_config(gpulog-static "gpulog as a static library, for the program's own cudart" ""
    [[-L${libdir} -l:libgpulog.a -lz -lpthread -lm -ldl]])
endif()
if(TARGET gpulog-run)
  install(TARGETS gpulog-run)
  install(TARGETS gpulog_preload DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(GPULOG_KERNELS)
  install(TARGETS gpulog-doctor)
endif()

install(EXPORT gpulog-targets NAMESPACE gpulog:: DESTINATION ${package_folder})
# Unlike the soname, this speaks of source code, which still compiles with a later minor version.
write_basic_package_version_file(${generated}/gpulog-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/gpulog-config.cmake ${generated}/gpulog-config-version.cmake
  DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
