# A script comes after those that it imports.
set(scripts text log scale plot heat inspector findings table warps timeline series ranks closeups
  explorer magnitudes records main)
list(TRANSFORM scripts REPLACE .+ ${CMAKE_CURRENT_SOURCE_DIR}/page/\\0.js)
set(page ${CMAKE_CURRENT_BINARY_DIR}/page.html)
add_custom_command(OUTPUT ${page} DEPENDS assemble.cmake page/page.html page/page.css ${scripts}
  COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${scripts}" -DOUTPUT=${page}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/assemble.cmake
  VERBATIM)
set_source_files_properties(html.c PROPERTIES OBJECT_DEPENDS ${page}
  COMPILE_DEFINITIONS HTML_PAGE="${page}")

gpulog_add_part(html
  closeups.c html.c json.c listing.c magnitudes.c sheet.c sites.c spans.c warps.c
  ${page})
target_include_directories(gpulog_html SYSTEM PRIVATE ${GPULOG_PCRE2_INCLUDE})
target_sources(gpulog_viewer PRIVATE $<TARGET_OBJECTS:gpulog_html>)
