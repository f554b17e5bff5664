# Kernels as plain C++, on CPU threads.
add_library(simulated_warps STATIC fiber.cpp hardware.cpp launch.cpp)
target_compile_definitions(simulated_warps PUBLIC GPULOG_HARDWARE="simulated/hardware.cuh")
target_include_directories(simulated_warps PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/device)
# A site passes the writer some words that it has not set, and that are never read.
target_compile_options(simulated_warps PUBLIC
  $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
target_link_libraries(simulated_warps PUBLIC Threads::Threads)

# The ring's writer against its reader.
add_library(simulated_reader STATIC reader.c)
target_link_libraries(simulated_reader PUBLIC gpulog_offline)
foreach(name records full_ring waiting dead_writer sites spans)
  gpulog_add_test(simulated/${name} ${name}.cpp)
  target_link_libraries(test_simulated_${name} PRIVATE simulated_warps simulated_reader)
endforeach()

gpulog_add_test(simulated/records_before_sm_80 records.cpp)
target_compile_definitions(test_simulated_records_before_sm_80 PRIVATE SIMULATE_SM_75)
target_link_libraries(test_simulated_records_before_sm_80 PRIVATE simulated_warps simulated_reader)
