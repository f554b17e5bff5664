add_library(origin_driver SHARED driver.c)
target_link_libraries(origin_driver PRIVATE gpulog_origin gpulog_offline)
target_compile_options(origin_driver PRIVATE -fvisibility=default)

add_executable(origin_stacks stacks.c)
target_link_libraries(origin_stacks PRIVATE origin_driver Threads::Threads)
target_compile_options(origin_stacks PRIVATE -g -fno-optimize-sibling-calls)
add_test(NAME run/origin/stacks COMMAND origin_stacks)

gpulog_add_test(run/origin/limit limit.c)
target_link_libraries(test_run_origin_limit PRIVATE gpulog_origin)

add_executable(origin_unknown_python unknown_python.c)
target_link_libraries(origin_unknown_python PRIVATE gpulog_origin gpulog_offline)
foreach(version 3.9.18 3.14.0a1 3.100.0)
  add_test(NAME run/origin/python_${version} COMMAND origin_unknown_python "${version} (main)")
endforeach()

gpulog_add_script_test(run/origin/python python.sh)
gpulog_add_script_test(run/origin/names names.sh)
