gpulog_add_test(base/pool pool.c)
gpulog_add_test(base/containers containers.c)
set_tests_properties(base/containers PROPERTIES ENVIRONMENT
  "ASAN_OPTIONS=allocator_may_return_null=1;TSAN_OPTIONS=allocator_may_return_null=1")
