foreach(program records full_ring programs waiting diagnosis wrong_architecture rescue openmp
    killed_writer graphs together several_gpus hard_use marks early standby tensors)
  add_executable(test_gpu_${program} ${program}.cu)
  target_link_libraries(test_gpu_${program} PRIVATE gpulog::gpulog)
endforeach()
target_link_libraries(test_gpu_hard_use PRIVATE ${CMAKE_DL_LIBS})
add_library(early_plugin MODULE early_plugin.cu)
target_link_libraries(early_plugin PRIVATE gpulog::gpulog)
add_executable(test_gpu_early_from_ptx early.cu)
target_link_libraries(test_gpu_early_from_ptx PRIVATE gpulog::gpulog)
foreach(program test_gpu_early test_gpu_early_from_ptx test_gpu_standby)
  target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(${program} PRIVATE PLUGIN="$<TARGET_FILE_NAME:early_plugin>")
  add_dependencies(${program} early_plugin)
endforeach()
set_target_properties(test_gpu_wrong_architecture PROPERTIES CUDA_ARCHITECTURES 75-real)
target_compile_options(test_gpu_openmp PRIVATE -Xcompiler=-fopenmp)
target_link_options(test_gpu_openmp PRIVATE $<HOST_LINK:-fopenmp>)

foreach(program records full_ring waiting wrong_architecture openmp killed_writer graphs together
    programs several_gpus hard_use early standby)
  gpulog_add_gpu_test(gpu/${program} test_gpu_${program})
endforeach()

if(TARGET CUDA::cuda_driver)
  set(kernel ${PROJECT_SOURCE_DIR}/examples/frameworks/squares.cu)
  add_custom_command(OUTPUT squares.fatbin DEPENDS ${kernel} test_gpu_early
    COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -std=c++17 -DGPULOG_MODULE
      -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=compute_90
      -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/device ${kernel} -o squares.fatbin)
  add_executable(test_gpu_loads loads.cu squares.fatbin)
  target_compile_definitions(test_gpu_loads PRIVATE IMAGE="squares.fatbin")
  target_link_libraries(test_gpu_loads PRIVATE gpulog::gpulog CUDA::cuda_driver)
  gpulog_add_gpu_test(gpu/loads with_gpu $<TARGET_FILE:test_gpu_loads>)
endif()

# There the writer is inlined.
set_target_properties(test_gpu_early_from_ptx PROPERTIES CUDA_ARCHITECTURES 75-virtual)
gpulog_add_gpu_test(gpu/early_from_ptx test_gpu_early_from_ptx)

add_executable(test_gpu_together_from_ptx together.cu)
target_link_libraries(test_gpu_together_from_ptx PRIVATE gpulog::gpulog)
set_target_properties(test_gpu_together_from_ptx PROPERTIES CUDA_ARCHITECTURES 75-virtual)
gpulog_add_gpu_test(gpu/together_from_ptx test_gpu_together_from_ptx)

gpulog_add_gpu_test(gpu/waiting_with_blocking_launches test_gpu_waiting no_cuda_call_causes_a_loss)
set_property(TEST gpu/waiting_with_blocking_launches PROPERTY ENVIRONMENT
  CUDA_LAUNCH_BLOCKING=1 CUDA_DEVICE_MAX_CONNECTIONS=1)

# One fills the GPU. The other orders host and GPU records by their clocks, to some microseconds.
set_tests_properties(gpu/hard_use gpu/records PROPERTIES RUN_SERIAL ON)

gpulog_add_gpu_test(gpu/diagnosis test_gpu_diagnosis
  an_earlier_call_is_not_blamed_on_the_launch the_drain_finds_a_refused_launch
  gpulog_launch_names_the_limit a_checked_call_runs_once_and_is_explained
  a_bad_ordinal_in_the_settings no_device)
foreach(fault an_illegal_address a_misaligned_address a_trap_with_no_helper an_assert a_gpulog_assert
    a_poll_finds_a_fault rescue_off_says_what_is_lost)
  gpulog_add_gpu_test(gpu/diagnosis/${fault} test_gpu_diagnosis ${fault})
endforeach()

set(endings illegal misaligned trap assert abort kill hang interrupt)
foreach(ending ${endings})
  gpulog_add_gpu_test(gpu/rescue/${ending} test_gpu_rescue ${ending} 10)
endforeach()
gpulog_add_gpu_test(gpu/rescue/exit test_gpu_rescue exit 2)
# Each fault stalls the driver for every process, so many at once take minutes.
list(TRANSFORM endings PREPEND gpu/rescue/)
set_tests_properties(${endings} gpu/rescue/exit gpu/killed_writer gpu/standby
  PROPERTIES RESOURCE_LOCK faults)
# Beside other faults, the built-in assert can hang the driver's synchronize: see docs/crashes.md.
set_tests_properties(gpu/diagnosis/an_assert gpu/rescue/assert PROPERTIES RUN_SERIAL ON)

foreach(name marks_keep_to_the_stream_under_each_policy a_mark_does_not_wait
    marks_tell_a_graphs_replays_apart a_captured_mark_is_replayed_and_outlives_its_session
    captured_marks_last_through_many_replays
    a_long_kernel_keeps_one_number_beside_many_short_ones instantiations_are_told_apart
    a_name_is_right_or_empty_among_threads a_flood_that_is_delivered_as_it_runs_has_its_name)
  gpulog_add_gpu_test(gpu/marks/${name} test_gpu_marks ${name})
endforeach()

foreach(name generated_arrays_match_the_reference more_elements_than_32_bits_count
    streams_and_graphs_run_at_once the_first_call_may_be_in_a_capture bad_arrays_are_refused)
  gpulog_add_gpu_test(gpu/tensors/${name} test_gpu_tensors ${name})
endforeach()

gpulog_add_gpu_script(gpu/doctor doctor.sh)
