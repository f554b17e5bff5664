add_subdirectory(viewer)
if(GPULOG_KERNELS)
  add_subdirectory(gpu)
endif()
