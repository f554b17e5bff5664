# find_package(gpulog) gives gpulog::gpulog, gpulog::cuprintf, gpulog::static and gpulog::reader.
# Naming one as a component turns its absence into an error that says why.
include("${CMAKE_CURRENT_LIST_DIR}/gpulog-targets.cmake")

# Only the static library passes its dependencies on, so the others must work without them.
if(TARGET gpulog::gpulog)
  find_package(ZLIB QUIET)
  find_package(CUDAToolkit 12.0 QUIET)
  if(ZLIB_FOUND AND CUDAToolkit_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/gpulog-static-targets.cmake")
  endif()
endif()

foreach(gpulog_component IN LISTS gpulog_FIND_COMPONENTS)
  if(TARGET gpulog::${gpulog_component})
    set(gpulog_${gpulog_component}_FOUND TRUE)
  elseif(gpulog_FIND_REQUIRED_${gpulog_component})
    set(gpulog_FOUND FALSE)
    string(CONCAT gpulog_NOT_FOUND_MESSAGE "There is no gpulog::${gpulog_component}. "
      "The components are reader; gpulog and cuprintf, if gpulog was built with the CUDA toolkit; "
      "and static, if this project can also find that toolkit and zlib.")
  endif()
endforeach()
