# Installs a command's man page and its completion under `share`. Both come from what
# COMMAND prints with --help, so a build for another processor has no man pages.
function(gpulog_install_manual name share)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "COMMAND;DEPENDS;INSTALL")
  set(completion ${PROJECT_SOURCE_DIR}/scripts/completion)
  install(FILES ${completion}/gpulog.bash RENAME ${name}
    DESTINATION ${share}/bash-completion/completions ${given_INSTALL})
  install(FILES ${completion}/_gpulog DESTINATION ${share}/zsh/site-functions ${given_INSTALL})
  add_custom_target(${name}-manual ALL)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/manual.awk)
  add_custom_command(OUTPUT ${page} DEPENDS ${given_DEPENDS} ${script} VERBATIM
    COMMAND ${given_COMMAND} --help > ${page}.help
    COMMAND awk -v name=${name} -f ${script} ${page}.help > ${page})
  target_sources(${name}-manual PRIVATE ${page})
  install(FILES ${page} DESTINATION ${share}/man/man1 ${given_INSTALL})
endfunction()
