#include "many_files.cuh"
#include "session.h"

static __global__ void same_name() {
  from_inline("main");
  from_template(1);
#ifdef __CUDACC_RDC__
  if (threadIdx.x % 3 == 0)
    from_other_file(threadIdx.x);
#endif
}

static void each_file_logs_its_own_records() {
  start_session();
  same_name<<<2, 40>>>();
  from_kernel_template<1><<<1, 5>>>(1);
  from_template(10);
  launch_other_file();
  CHECK_EQUAL(end_session(), GPULOG_OK);

  CHECK_TEXT(explanations, "");
  CHECK_EQUAL(times_logged("inline in main"), 80);
  CHECK_EQUAL(times_logged("inline in other"), 60);
  CHECK_EQUAL(times_logged("value=1"), 80);
  CHECK_EQUAL(times_logged("value=2"), 60);
  CHECK_EQUAL(times_logged("value=2.5"), 60);
  CHECK_EQUAL(times_logged("value=10"), 1);
  CHECK_EQUAL(times_logged("value=20"), 1);
  CHECK_EQUAL(times_logged("kernel 1 of file 1"), 5);
  CHECK_EQUAL(times_logged("kernel 1 of file 2"), 7);
  CHECK_EQUAL(times_logged("kernel 2 of file 2"), 9);
#ifdef __CUDACC_RDC__
  CHECK_EQUAL(times_logged("across files, parity 0"), 14);
  CHECK_EQUAL(times_logged("across files, parity 1"), 14);
#endif
}

TEST_MAIN(TEST(each_file_logs_its_own_records))
