// Each failure is provoked for real, and its message checked. A fault ends CUDA for the process, so
// each test of one runs alone.
#undef NDEBUG
#include "gpu/session.cuh"

#include <cassert>
#include <gpulog/reader.h>
#include <thread>
#include <unistd.h>

static std::string here(int line) {
  return "diagnosis.cu:" + std::to_string(line);
}

#define CHECK_SAYS(text, ...)                                                                      \
  do {                                                                                             \
    const std::string said = text;                                                                 \
    for (const std::string &part : std::vector<std::string>{__VA_ARGS__})                          \
      CHECK_CONTAINS(said.c_str(), part.c_str());                                                  \
  } while (0)

static void an_earlier_call_is_not_blamed_on_the_launch() {
  session log;
  std::thread([&] {
    const int checked = __LINE__ + 1;
    CHECK_CUDA(GPULOG_CHECK(cudaSetDevice(0)));
    cudaSetDevice(99);
    log_steps<<<1, 32>>>(0, 1);
    CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
    CHECK_SAYS(log.reports(), "a launch cannot cause", "earlier unchecked call on this thread",
               "last check, at " + here(checked), "gpulog_drain at " + here(checked + 3),
               "does not exist");
    CHECK_EQUAL(gpulog_last_cuda_error(), cudaErrorInvalidDevice);
    CHECK_EQUAL(log.records.size(), 32);
    CHECK_OK(gpulog_drain());
    cudaSetDevice(99);
    CHECK_CUDA(gpulog_launch(log_steps, 1, 32, 0, nullptr, 0, 1));
    CHECK_SAYS(log.reports(), "a launch cannot cause");
  }).join();
}

static void the_drain_finds_a_refused_launch() {
  session log;
  log_steps<<<1, 4096>>>(0, 1);
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK_SAYS(log.reports(), "a launch was refused", "never ran", "too many threads", "device 0 (");
  if (gpulog_last_cuda_error() == cudaErrorInvalidValue)
    CHECK_SAYS(gpulog_last_error(), "or an earlier unchecked call");
}

static __global__ void hungry(float *data) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; i++)
    kept[i] = static_cast<volatile float *>(data)[i];
#pragma unroll
  for (int i = 0; i < 100; i++)
    static_cast<volatile float *>(data)[i] = kept[99 - i];
}

static __global__ void __launch_bounds__(64) bounded() {}

static void gpulog_launch_names_the_limit() {
  session log;
  CHECK(gpulog_launch(log_steps, 1, 4096, 0, nullptr, 0, 1));
  CHECK_SAYS(log.reports(), "log_steps<<<", here(__LINE__ - 1), "never ran", "4096 threads",
             "1024");
  CHECK(gpulog_launch(log_steps, 0, 32, 0, nullptr, 0, 1));
  CHECK_SAYS(log.reports(), "the grid is empty");
  CHECK(gpulog_launch(log_steps, dim3(1, 70000), 32, 0, nullptr, 0, 1));
  CHECK_SAYS(log.reports(), "grid's y is 70000", "65535");
  CHECK(gpulog_launch(log_steps, 1, 32, 50000, nullptr, 0, 1));
  CHECK_SAYS(log.reports(), "50000 bytes", "49152", "cudaFuncAttributeMaxDynamicSharedMemorySize");
  CHECK(gpulog_launch(log_steps, 1, 32, 1 << 20, nullptr, 0, 1));
  CHECK_SAYS(log.reports(), "use less");
  CHECK(gpulog_launch(hungry, 1, 1024, 0, nullptr, nullptr));
  CHECK_SAYS(log.reports(), "registers each", "65536");
  CHECK(gpulog_launch(bounded, 1, 128, 0, nullptr));
  CHECK_SAYS(log.reports(), "limit is 64", "__launch_bounds__");
  CHECK_OK(gpulog_drain());
}

static void a_checked_call_runs_once_and_is_explained() {
  session log;
  void *memory = nullptr;
  int calls = 0;
  CHECK_EQUAL(GPULOG_CHECK(cudaMalloc(&memory, size_t(++calls) << 50)), cudaErrorMemoryAllocation);
  CHECK_SAYS(log.reports(), "cudaMalloc(&memory", here(__LINE__ - 1), "memory ran out", "are free");
  CHECK_EQUAL(calls, 1);
  CHECK_EQUAL(GPULOG_CHECK(cudaSetDevice(99)), cudaErrorInvalidDevice);
  CHECK_SAYS(log.reports(), "does not exist", "this process sees");
  CHECK_OK(gpulog_drain());
}

static void a_bad_ordinal_in_the_settings() {
  require_gpu();
  gpulog_options options = quiet_options();
  options.devices = "0,63";
  CHECK_EQUAL(gpulog_init(&options), GPULOG_ERROR_SETTING);
  CHECK_SAYS(gpulog_last_error(), "GPULOG_DEVICES", "this process sees");
}

// Run with the devices hidden, by a test that has seen that there is one.
static void hidden_devices() {
  CHECK_EQUAL(gpulog_init(nullptr), GPULOG_ERROR_CUDA);
  CHECK_SAYS(gpulog_last_error(), "cudaErrorNoDevice", "CUDA_VISIBLE_DEVICES is \"-1\"");
}

static void no_device() {
  require_gpu();
  setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
  execl("/proc/self/exe", "diagnosis", "hidden_devices", nullptr);
  FAIL("cannot run this program again");
}

enum fault { illegal, misaligned, trap, plain_assert, own_assert };

static __global__ void fail(fault kind, char *memory) {
  gpulog("before %d", threadIdx.x);
  __syncthreads();
  if (kind == illegal || kind == misaligned)
    *reinterpret_cast<volatile int *>(kind == illegal ? nullptr : memory + 1) = 1;
  if (kind == trap)
    __trap();
  assert(kind != plain_assert || threadIdx.x);
  if (kind == own_assert)
    gpulog_assert(threadIdx.x < 10, "index %d", threadIdx.x);
}

static std::string last_report_in(const char *path) {
  gpulog_reader *reader = nullptr;
  const gpulog_record *record = nullptr;
  std::string found;
  CHECK_OK(gpulog_reader_open(path, &reader));
  while (gpulog_reader_next(reader, &record) == GPULOG_OK)
    found = record->kind == GPULOG_KIND_REPORT ? record->message : "";
  gpulog_reader_close(reader);
  return found;
}

static void provoke(fault kind, const char *meaning, gpulog_options options = quiet_options()) {
  const std::string path = "diagnosis." + std::to_string(getpid()) + ".gpulog";
  options.file = path.c_str();
  session log(options);
  char *memory = nullptr;
  CHECK_CUDA(cudaMalloc(&memory, 64));
  CHECK_CUDA(gpulog_launch(bounded, 1, 1, 0, nullptr));
  CHECK_OK(gpulog_drain());
  const int launched = __LINE__ + 1;
  CHECK_CUDA(gpulog_launch(fail, 1, 64, 0, nullptr, kind, memory));
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK_SAYS(log.reports(), "failed while it ran", meaning, "fail<<<", here(launched),
             "gpulog_drain at " + here(launched + 1), "every finished one has been delivered");
  CHECK_LACKS(gpulog_last_error(), "bounded");
  CHECK_EQUAL(log.records.size(), kind == own_assert ? 64 + 8 : 64);
  CHECK_SAYS(last_report_in(path.c_str()), meaning);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK(GPULOG_CHECK(cudaMalloc(&memory, 64)));
  CHECK(gpulog_launch(bounded, 1, 1, 0, nullptr));
  CHECK_EQUAL(log.stop(), GPULOG_ERROR_CUDA);
  std::string later = log.reports();
  CHECK_SAYS(later, "only repeats");
  CHECK_LACKS(later.c_str(), "failed while it ran");
  CHECK_EQUAL(later.find("only repeats"), later.rfind("only repeats"));
  unlink(path.c_str());
}

static void an_illegal_address() {
  provoke(illegal, "an index out of range");
}

static void a_misaligned_address() {
  provoke(misaligned, "not a multiple", quiet_options(0, GPULOG_ON_FULL_DROP));
}

static void a_trap_with_no_helper() {
  gpulog_options options = quiet_options();
  options.rescue = "/nowhere/gpulog-rescue";
  provoke(trap, "trap", options);
}

static void an_assert() {
  provoke(plain_assert, "an assert in a kernel failed", quiet_options(0, GPULOG_ON_FULL_OVERWRITE));
}

static void a_gpulog_assert() {
  provoke(own_assert, "assertion `threadIdx.x < 10` failed: index ");
}

static void a_poll_finds_a_fault() {
  session log;
  fail<<<1, 64>>>(illegal, nullptr);
  CHECK(cudaDeviceSynchronize());
  CHECK_EQUAL(gpulog_poll(), GPULOG_ERROR_CUDA);
  CHECK_SAYS(log.reports(), "noticed by: gpulog_poll", "cudaErrorIllegalAddress");
  CHECK_EQUAL(log.records.size(), 64);
}

static void rescue_off_says_what_is_lost() {
  gpulog_options options = quiet_options();
  options.rescue = "off";
  session log(options);
  fail<<<1, 64>>>(illegal, nullptr);
  CHECK(GPULOG_CHECK(cudaDeviceSynchronize()));
  CHECK_SAYS(log.reports(), "are lost, since GPULOG_RESCUE is off");
}

TEST_MAIN(TEST(an_earlier_call_is_not_blamed_on_the_launch), TEST(the_drain_finds_a_refused_launch),
          TEST(gpulog_launch_names_the_limit), TEST(a_checked_call_runs_once_and_is_explained),
          TEST(a_bad_ordinal_in_the_settings), TEST(no_device), TEST(hidden_devices),
          TEST(an_illegal_address), TEST(a_misaligned_address), TEST(a_trap_with_no_helper),
          TEST(an_assert), TEST(a_gpulog_assert), TEST(a_poll_finds_a_fault),
          TEST(rescue_off_says_what_is_lost))
