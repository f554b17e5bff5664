# Machine code for every architecture, since compiling PTX at run time would slow gpulog_init.
set(text ${CMAKE_CURRENT_SOURCE_DIR}/clock.ptx)
set(image ${CMAKE_CURRENT_BINARY_DIR}/clock.fatbin)
add_custom_command(OUTPUT ${image} DEPENDS clock.ptx VERBATIM
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -arch=all-major -Wno-deprecated-gpu-targets
    ${text} -o ${image})
set_source_files_properties(clock.c PROPERTIES OBJECT_DEPENDS ${image}
  COMPILE_DEFINITIONS "GL_CLOCK_IMAGE=\"${image}\";GL_CLOCK_TEXT=\"${text}\"")

set(notes ${CMAKE_CURRENT_BINARY_DIR}/notes.fatbin)
add_custom_command(OUTPUT ${notes} DEPENDS notes.ptx VERBATIM
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -arch=all-major -Wno-deprecated-gpu-targets
    ${CMAKE_CURRENT_SOURCE_DIR}/notes.ptx -o ${notes})
set_source_files_properties(notes.c PROPERTIES OBJECT_DEPENDS ${notes}
  COMPILE_DEFINITIONS GL_NOTES_IMAGE="${notes}")

# Machine code for each major architecture, and PTX for any other GPU.
set(source ${PROJECT_SOURCE_DIR}/src/tensor/kernels.cu)
set(tensor ${CMAKE_CURRENT_BINARY_DIR}/tensor.fatbin)
add_custom_command(OUTPUT ${tensor} DEPENDS ${source} DEPFILE tensor.d VERBATIM
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin ${major_codes} -gencode=arch=compute_75,code=compute_75
    -Wno-deprecated-gpu-targets -Xfatbin=-compress-all -std=c++17 -I${PROJECT_SOURCE_DIR}/include
    -I${PROJECT_SOURCE_DIR}/device ${source} -o ${tensor} -MD -MF tensor.d -MT ${tensor})
set_source_files_properties(tensor.c PROPERTIES OBJECT_DEPENDS ${tensor}
  COMPILE_DEFINITIONS GL_TENSOR_IMAGE="${tensor}")

# survey.c is gpulog-doctor's alone.
gpulog_add_part(cuda
  allocation.c binding.c capture.c clock.c device.c diagnosis.c driver.c early.c errors.c explain.c
  gpu.c import.c launch_limits.c modules.c notes.c tensor.c wait.c ${image} ${notes} ${tensor})
target_include_directories(gpulog_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
