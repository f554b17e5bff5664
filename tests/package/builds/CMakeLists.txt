# The ways in which real programs are put together. Each checks what it logged.
function(program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

program(every_call_on_host gpulog::gpulog ../../compile/every_call.cpp)
gpulog_add_script_test(builds/same_text_on_host same_text.sh on_host)
foreach(way on_gpu on_gpu_with_printf)
  program(every_call_${way} gpulog::gpulog every_call_on_gpu.cu)
  gpulog_add_gpu_script(builds/same_text_${way} same_text.sh ${way})
endforeach()
target_compile_definitions(every_call_on_gpu_with_printf PRIVATE GPULOG_USE_PRINTF)

program(types gpulog::gpulog types.cu)
gpulog_add_script_test(builds/types_on_host types.sh)
gpulog_add_gpu_script(builds/types_on_gpu types.sh on_gpu)

foreach(way optimized debug rdc)
  program(many_files_${way} gpulog::gpulog many_files.cu many_files_other.cu)
  gpulog_add_gpu_test(builds/many_files_${way} many_files_${way})
endforeach()
target_compile_options(many_files_optimized PRIVATE -Xcompiler=-O3 -Xptxas=-O3)
target_compile_options(many_files_debug PRIVATE -G)
set_target_properties(many_files_rdc PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

foreach(side left right)
  add_library(plugin_${side} SHARED plugin.cu)
  target_link_libraries(plugin_${side} PRIVATE gpulog::gpulog)
  target_compile_definitions(plugin_${side} PRIVATE SIDE=${side})
  # Or dlclose would keep it loaded.
  target_compile_options(plugin_${side} PRIVATE -Xcompiler=-fno-gnu-unique)
endforeach()
program(two_libraries "gpulog::gpulog;plugin_left;plugin_right;CUDA::cudart_static" two_libraries.c)
gpulog_add_gpu_test(builds/two_libraries two_libraries)

program(dlopen "gpulog::gpulog;CUDA::cudart_static" dlopen.c)
target_compile_definitions(dlopen PRIVATE PLUGIN="$<TARGET_FILE_NAME:plugin_left>")
add_dependencies(dlopen plugin_left)
foreach(case loaded_after_init_is_attached never_attached_loses_nothing closed_before_the_drain)
  gpulog_add_gpu_test(builds/dlopen_${case} dlopen ${case})
endforeach()

add_library(refused OBJECT refused.cu)
target_link_libraries(refused PRIVATE gpulog::gpulog)
foreach(runtime static shared)
  foreach(library static gpulog)
    set(name refused_${library}_with_${runtime}_cudart)
    program(${name} gpulog::${library} $<TARGET_OBJECTS:refused>)
    # CMake gives no run path for the toolkit's own folder, which the loader may not know.
    set_target_properties(${name} PROPERTIES
      CUDA_RUNTIME_LIBRARY ${runtime} BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
    gpulog_add_gpu_test(builds/${name} ${name})
  endforeach()
endforeach()
gpulog_add_script_test(builds/cudart_is_the_programs_choice cudart_choice.sh)

# The old program has its own copies of the two files beside it, and no include path for them.
foreach(file old_program.cu old_program_other.cu ../../../device/cuprintf/cuPrintf.cu
    ../../../device/cuprintf/cuPrintf.cuh)
  configure_file(${file} . COPYONLY)
endforeach()
program(old_program gpulog::gpulog
  ${CMAKE_CURRENT_BINARY_DIR}/old_program.cu ${CMAKE_CURRENT_BINARY_DIR}/old_program_other.cu)
# It calls cudaThreadSynchronize on purpose, which CUDA 12 has and warns of.
target_compile_options(old_program PRIVATE -Wno-deprecated-declarations)
gpulog_add_script_test(builds/cuprintf_from_cpp cuprintf_from_cpp.sh)
gpulog_add_script_test(builds/cuprintf_without_gpu cuprintf_without_gpu.sh)
gpulog_add_gpu_script(builds/cuprintf cuprintf.sh)

program(redirect gpulog::gpulog redirect.cu)
target_compile_options(redirect PRIVATE --pre-include=gpulog/redirect_printf.cuh)
gpulog_add_gpu_script(builds/redirect redirect.sh)

foreach(name last_words last_words_with_wgmma)
  program(${name} gpulog::gpulog last_words.cu)
  target_compile_options(${name} PRIVATE --pre-include=gpulog/redirect_printf.cuh)
endforeach()
set_target_properties(last_words_with_wgmma PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_compile_options(last_words_with_wgmma PRIVATE -gencode=arch=compute_90a,code=sm_90a)
gpulog_add_gpu_script(builds/last_words last_words.sh)

if(EXISTS ${GPULOG_CUTLASS}/cute/tensor.hpp)
  program(cute gpulog::gpulog ${PROJECT_SOURCE_DIR}/examples/cute.cu)
  target_compile_options(cute PRIVATE --pre-include=gpulog/redirect_printf.cuh)
  program(cutlass_types gpulog::gpulog cutlass_types.cu)
  foreach(name cute cutlass_types)
    target_include_directories(${name} SYSTEM PRIVATE ${GPULOG_CUTLASS})
    target_compile_options(${name} PRIVATE --expt-relaxed-constexpr)
  endforeach()
endif()
gpulog_add_script_test(builds/cutlass_types_on_host cutlass_types.sh)
gpulog_add_gpu_script(builds/cutlass_types_on_gpu cutlass_types.sh on_gpu)
gpulog_add_gpu_script(builds/cute cute.sh)
