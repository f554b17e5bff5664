// Linked in all four ways: a pending error belongs to one copy of cudart, and must be seen in each.
#include "session.h"

#include <gpulog/gpulog.cuh>

static __global__ void greet() {
  gpulog("it ran");
}

// CUDA 13 gives the first, and CUDA 12 the second.
static bool is_refusal(int error) {
  return error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration;
}

// The error was consumed, and logging goes on.
static void check_recovery() {
  CHECK_CUDA(cudaPeekAtLastError());
  greet<<<1, 3>>>();
  CHECK_EQUAL(end_session(), GPULOG_OK);
  CHECK_EQUAL(times_logged("it ran"), 3);
}

static void the_drain_sees_it() {
  start_session();
  greet<<<1, 4096>>>();
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK(is_refusal(gpulog_last_cuda_error()));
  CHECK_CONTAINS(explanations, "refused.cu:");
  CHECK_CONTAINS(explanations, "never ran");
  check_recovery();
}

static void a_check_of_the_last_error_sees_it() {
  start_session();
  greet<<<1, 4096>>>();
  CHECK(is_refusal(GPULOG_CHECK(cudaGetLastError())));
  CHECK_CONTAINS(explanations, "refused.cu:");
  check_recovery();
}

static void a_check_of_a_later_call_sees_it() {
  start_session();
  greet<<<1, 4096>>>();
  GPULOG_CHECK(cudaDeviceSynchronize());
  CHECK(is_refusal(gpulog_last_cuda_error()));
  CHECK_CONTAINS(explanations, "refused.cu:");
  check_recovery();
}

static void gpulog_launch_names_the_limit() {
  start_session();
  CHECK(is_refusal(gpulog_launch(greet, 1, 4096, 0, 0)));
  CHECK_CONTAINS(explanations, "4096");
  CHECK_CONTAINS(explanations, "1024");
  check_recovery();
}

TEST_MAIN(TEST(the_drain_sees_it), TEST(a_check_of_the_last_error_sees_it),
          TEST(a_check_of_a_later_call_sees_it), TEST(gpulog_launch_names_the_limit))
