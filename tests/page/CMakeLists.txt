foreach(name findings maps hard_logs magnitudes)
  gpulog_add_viewer_test(page/${name} ${name})
  set_tests_properties(page/${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION
    PYTHONPATH=path_list_append:${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
