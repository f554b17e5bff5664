# Machine code for every architecture, since compiling PTX at run time would slow gpulog_init.
foreach(name clock notes)
  set(text ${CMAKE_CURRENT_SOURCE_DIR}/${name}.ptx)
  set(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(OUTPUT ${${name}} DEPENDS ${text} VERBATIM
    COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -arch=all-major -Wno-deprecated-gpu-targets
      ${text} -o ${${name}})
  set_source_files_properties(${name}.c PROPERTIES OBJECT_DEPENDS ${${name}}
    COMPILE_DEFINITIONS "GL_IMAGE=\"${${name}}\";GL_TEXT=\"${text}\"")
endforeach()

# Machine code for each major architecture, and PTX for any other GPU.
set(source ${PROJECT_SOURCE_DIR}/src/tensor/kernels.cu)
set(tensor ${CMAKE_CURRENT_BINARY_DIR}/tensor.fatbin)
add_custom_command(OUTPUT ${tensor} DEPENDS ${source} DEPFILE tensor.d VERBATIM
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin ${major_codes} -gencode=arch=compute_75,code=compute_75
    -Wno-deprecated-gpu-targets -Xfatbin=-compress-all -std=c++17 -I${PROJECT_SOURCE_DIR}/include
    -I${PROJECT_SOURCE_DIR}/device ${source} -o ${tensor} -MD -MF tensor.d -MT ${tensor})
set_source_files_properties(tensor.c PROPERTIES OBJECT_DEPENDS ${tensor}
  COMPILE_DEFINITIONS GL_TENSOR_IMAGE="${tensor}")

gpulog_add_part(cuda
  allocation.c binding.c capture.c clock.c device.c diagnosis.c driver.c early.c errors.c explain.c
  gpu.c import.c launch_limits.c loads.c modules.c notes.c tensor.c wait.c
  ${clock} ${notes} ${tensor})
target_include_directories(gpulog_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
