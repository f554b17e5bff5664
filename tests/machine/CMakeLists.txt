# The whole library, and gpulog-rescue, on a stand-in for CUDA.
add_library(simulated_machine STATIC driver.cpp libraries.cpp memory.cpp modules.cpp runtime.cpp
  tensor_kernels.cpp
  $<TARGET_OBJECTS:gpulog_cuda> $<TARGET_OBJECTS:gpulog_rescue> $<TARGET_OBJECTS:gpulog_session>)
target_include_directories(simulated_machine SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated_machine PUBLIC simulated_warps gpulog_offline)
add_executable(simulated_rescue $<TARGET_OBJECTS:gpulog-rescue>)
target_link_libraries(simulated_rescue PRIVATE simulated_machine)
add_dependencies(simulated_rescue gpulog-rescue)
foreach(name several_gpus platforms evidence contexts stuck losses waiting marks pieces production
    each_failure early standby loads late tensors)
  gpulog_add_test(machine/${name} ${name}.cpp)
  target_link_libraries(test_machine_${name} PRIVATE simulated_machine)
  target_compile_definitions(test_machine_${name} PRIVATE
    RESCUE_PROGRAM="$<TARGET_FILE:simulated_rescue>")
  add_dependencies(test_machine_${name} simulated_rescue)
endforeach()
# Its programs exit from signal handlers on purpose.
set_property(TEST machine/stuck PROPERTY ENVIRONMENT TSAN_OPTIONS=report_signal_unsafe=0)
foreach(function malloc calloc realloc reallocarray strndup pthread_create memfd_create sendmsg writev)
  target_link_options(test_machine_each_failure PRIVATE LINKER:--wrap=${function})
endforeach()
target_link_options(test_machine_production PRIVATE LINKER:--wrap=gl_function_name)
foreach(name early standby loads late)
  target_link_options(test_machine_${name} PRIVATE LINKER:--wrap=gl_cuda_has_started)
endforeach()
gpulog_add_script_test(machine/service ../examples/service.sh simulated)

add_executable(simulated_doctor doctor.cpp ${PROJECT_SOURCE_DIR}/src/doctor/main.c)
target_link_libraries(simulated_doctor PRIVATE simulated_machine)
add_dependencies(simulated_doctor simulated_rescue)
gpulog_add_script_test(machine/doctor ../gpu/doctor.sh simulated)
