#include "plugin.h"
#include "session.h"

static void both_share_the_programs_session(void) {
  start_session();
  CHECK_EQUAL(left.start(), GPULOG_OK);
  CHECK_EQUAL(right.start(), GPULOG_OK);
  left.launch(3);
  right.launch(5);
  CHECK_EQUAL(left.stop(), GPULOG_OK);
  CHECK_EQUAL(times_logged("from left"), 3);
  CHECK_EQUAL(times_logged("from right"), 5);

  right.launch(40);
  CHECK_EQUAL(right.stop(), GPULOG_OK);
  CHECK_EQUAL(end_session(), GPULOG_OK);
  CHECK_EQUAL(times_logged("from right"), 45);
  CHECK_TEXT(explanations, "");
}

static void each_drain_sees_its_own_librarys_error(void) {
  start_session();
  CHECK_EQUAL(left.launch_too_many(), GPULOG_ERROR_CUDA);
  CHECK_CONTAINS(gpulog_last_error(), "plugin.cu:");
  CHECK_EQUAL(right.launch_too_many(), GPULOG_ERROR_CUDA);
  CHECK_EQUAL(end_session(), GPULOG_OK);
}

TEST_MAIN(TEST(both_share_the_programs_session), TEST(each_drain_sees_its_own_librarys_error))
