# Assembles the whole package in python/gpulog of the build folder. A wheel is a copy of that, and
# the tests import it from there.
add_library(gpulog_python_helper MODULE
  native/arrow.c native/columns.c native/inbox.c native/names.c native/prints.c native/tables.c
  $<TARGET_OBJECTS:gpulog_names>)
target_link_libraries(gpulog_python_helper PRIVATE gpulog_offline)
# Its copy of the offline code must not be mixed with the library's.
target_link_options(gpulog_python_helper PRIVATE LINKER:--exclude-libs,ALL)

set(package ${CMAKE_CURRENT_BINARY_DIR}/gpulog)
foreach(program gpulog-dump gpulog-doctor gpulog-rescue gpulog-run)
  if(TARGET ${program})
    list(APPEND programs $<TARGET_FILE:${program}>)
  endif()
endforeach()
set(modules $<TARGET_FILE:gpulog_python_helper>)
if(TARGET gpulog_preload)
  list(APPEND modules $<TARGET_FILE:gpulog_preload>)
endif()
if(TARGET gpulog_shared)
  # A wheel holds no links, so the library is there once, under the name that the loader asks for.
  set(copy_library COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpulog_shared>
    ${package}/lib/$<TARGET_SONAME_FILE_NAME:gpulog_shared>)
endif()

# Only when something has changed: cpack builds everything again, while tests may be importing it.
file(GLOB_RECURSE copied CONFIGURE_DEPENDS
  gpulog/*.py ${PROJECT_SOURCE_DIR}/include/* ${PROJECT_SOURCE_DIR}/device/*)
add_custom_target(gpulog_python ALL DEPENDS assembled)
add_custom_command(OUTPUT assembled
  DEPENDS ${copied} ${programs} ${modules} $<TARGET_NAME_IF_EXISTS:gpulog_shared>
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package}/bin ${package}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/gpulog ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_directory
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device ${package}/include
  COMMAND ${CMAKE_COMMAND} -E copy ${programs} ${package}/bin
  COMMAND ${CMAKE_COMMAND} -E copy ${modules} ${package}/lib
  ${copy_library}
  COMMAND ${CMAKE_COMMAND} -E touch assembled
  VERBATIM)

install(DIRECTORY ${package} DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT python EXCLUDE_FROM_ALL
  PATTERN __pycache__ EXCLUDE)
if(GPULOG_BUNDLED_LICENSES)
  install(DIRECTORY ${GPULOG_BUNDLED_LICENSES} DESTINATION gpulog COMPONENT python EXCLUDE_FROM_ALL)
endif()

if(SKBUILD)
  include(${PROJECT_SOURCE_DIR}/cmake/Manuals.cmake)
  add_custom_target(gpulog_wheel)
  add_dependencies(gpulog_wheel gpulog_python)
  foreach(program dump doctor run parquet)
    if(TARGET gpulog-${program} OR program STREQUAL parquet)
      gpulog_install_manual(gpulog-${program} ${SKBUILD_DATA_DIR}/share DEPENDS gpulog_python
        COMMAND ${Python_EXECUTABLE} -B -c "__import__('gpulog._programs')._programs.${program}()"
        INSTALL COMPONENT python EXCLUDE_FROM_ALL)
      add_dependencies(gpulog_wheel gpulog-${program}-manual)
    endif()
  endforeach()
endif()
