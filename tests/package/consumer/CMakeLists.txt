# Someone else's project. It uses an installed gpulog, or the one at the URL in GPULOG_GIT.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES C)

if(GPULOG_GIT)
  include(FetchContent)
  FetchContent_Declare(gpulog GIT_REPOSITORY ${GPULOG_GIT} GIT_TAG ${GPULOG_COMMIT})
  FetchContent_MakeAvailable(gpulog)
else()
  find_package(gpulog 0.1 REQUIRED COMPONENTS reader ${NEEDED})
endif()

function(program name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

program(read read.c gpulog::reader)

if(TARGET gpulog::gpulog)
  program(host_shared host.c gpulog::gpulog)
  program(host_static host.c gpulog::static)
endif()

if(KERNELS)
  enable_language(CUDA)
  program(kernel_shared kernel.cu gpulog::gpulog)
  program(kernel_static kernel.cu gpulog::static)
  program(old old.cu gpulog::cuprintf)
endif()
