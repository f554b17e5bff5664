# The writer is relocatable code, which keeps to the ABI and addresses its variables without constant
# memory. It has no PTX, since the driver would compile that as a whole program.
set(source ${PROJECT_SOURCE_DIR}/src/run/writer/writer.cu)
set(image ${CMAKE_CURRENT_BINARY_DIR}/writer.fatbin)
set(nvcc ${CMAKE_CUDA_COMPILER} ${major_codes} -Wno-deprecated-gpu-targets)
add_custom_command(OUTPUT ${image} DEPENDS ${source} DEPFILE writer.d BYPRODUCTS writer.o VERBATIM
  COMMAND ${nvcc} -std=c++17 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/device
    -maxrregcount=24 -dc ${source} -o writer.o
    -MD -MF writer.d -MT ${image}
  COMMAND ${nvcc} -dlink -fatbin -cudadevrt=none -Xfatbin=-compress-all writer.o -o ${image})
set_source_files_properties(contexts.c PROPERTIES OBJECT_DEPENDS ${image}
  COMPILE_DEFINITIONS GL_WRITER_IMAGE="${image}")

# Only the shared library has them, so the static one needs neither libzstd nor liblz4.
gpulog_add_part(hooks asserts.c bindings.c blame.c contexts.c endings.c entry.c graphs.c handles.c
  images.c launches.c libraries.c loads.c locate.c refusals.c registry.c session.c waits.c watch.c ${image})
target_include_directories(gpulog_hooks SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(gpulog_shared PRIVATE gpulog_hooks gpulog_image gpulog_origin)
