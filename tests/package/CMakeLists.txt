# For scripts: exits as tests/support/gpu.h says where there is no GPU.
add_executable(require_gpu require_gpu.c)
target_link_libraries(require_gpu PRIVATE CUDA::cudart_static)

# A script can install what this build has made only if that runs without a sanitizer's runtime.
if(NOT GPULOG_SANITIZE)
  gpulog_add_script_test(package/installed installed.sh)
  gpulog_add_script_test(package/archive archive.sh)
  gpulog_add_script_test(package/makefile makefile.sh)
  gpulog_add_script_test(package/makefile_on_gpu makefile.sh gpu)
  set_tests_properties(package/makefile_on_gpu PROPERTIES LABELS gpu)
  # Each install rewrites the build's manifest.
  set_tests_properties(package/installed package/archive package/makefile package/makefile_on_gpu
    PROPERTIES RESOURCE_LOCK install)
endif()

option(GPULOG_TEST_DOWNLOADS
  "Also test the ways to get gpulog, which build the last commit afresh and use the network" OFF)
if(GPULOG_TEST_DOWNLOADS)
  foreach(name fetch_content no_cuda pip)
    gpulog_add_script_test(package/${name} ${name}.sh)
  endforeach()
endif()

add_subdirectory(builds)
