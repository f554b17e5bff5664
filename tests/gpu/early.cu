// What kernels log before they are bound to a ring. Some cases are whole programs.
#include "gpu/session.cuh"

#include <dlfcn.h>
#include <sys/wait.h>

static __global__ void say(int number) {
  gpulog("%d", number);
}

static void launch(int number) {
  say<<<1, 1>>>(number);
}

// As a file without gpulog's header would. The pointer leads to CUDA's own function.
template <class... Types>
static void launch_unseen(void (*kernel)(Types...), int blocks, int threads, Types... values) {
  cudaError_t (*volatile call)(const void *, dim3, dim3, void **, size_t, cudaStream_t) =
      cudaLaunchKernel;
  void *arguments[] = {&values..., nullptr};
  CHECK_CUDA(call(reinterpret_cast<const void *>(kernel), blocks, threads, arguments, 0, nullptr));
}

static void launch_in_late_plugin() {
  void *plugin = dlopen(PLUGIN, RTLD_NOW);
  CHECK(plugin);
  reinterpret_cast<void (*)()>(dlsym(plugin, "launch_in_plugin"))();
}

static void fail_if_cuda_has_started() {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int count = 0;
  if (!reinterpret_cast<int (*)(int *)>(dlsym(driver, "cuDeviceGetCount"))(&count))
    _exit(1);
}

static void fork_and_exit() {
  CHECK_CUDA(cudaDeviceSynchronize());
  if (!fork())
    exit(0);
  int status = 1;
  CHECK(wait(&status) > 0 && !status);
}

// As the destructor of a global object does, whose constructor has started CUDA.
static void launch_at_exit() {
  CHECK_CUDA(cudaFree(nullptr));
  atexit([] { launch(2), cudaDeviceSynchronize(); });
}

#define RESCUED                                                                                    \
  "gpulog: the program ended with kernels after its last drain; gpulog-rescue saved 1 record\n"

static const struct {
  const char *name, *output;
  void (*run)();
} programs[] = {
    {"drain", "1\n", [] { launch(1), gpulog_drain(), _exit(0); }},
    {"exit", "1\n2\n", [] { launch(1), launch(2); }},
    {"unseen launch and drain", "1\n",
     [] { launch_unseen(say, 1, 1, 1), gpulog_drain(), _exit(0); }},
    {"unseen launch and exit", "1\n", [] { launch_unseen(say, 1, 1, 1); }},
    {"unseen launch and reset", "1\n", [] { launch_unseen(say, 1, 1, 1), cudaDeviceReset(); }},
    {"host record", "host\n1\n", [] { gpulog_host(GPULOG_LEVEL_INFO, "host"), launch(1); }},
    {"reset", "1\n", [] { launch(1), cudaDeviceReset(); }},
    {"two resets", "1\n2\n3\n",
     [] {
       gpulog_init(nullptr), launch(1), cudaDeviceSynchronize(), cudaDeviceReset();
       launch(2), cudaDeviceReset(), launch(3);
     }},
    {"plugin and drain", "1\nplugin\n2\n",
     [] { gpulog_init(nullptr), launch(1), launch_in_late_plugin(), launch(2), gpulog_drain(); }},
    {"plugin and exit", "plugin\n", [] { gpulog_init(nullptr), launch_in_late_plugin(); }},
    {"plugin alone", "1\nplugin\n2\n", [] { launch(1), launch_in_late_plugin(), launch(2); }},
    {"destructor", "1\n2\n" RESCUED, [] { launch_at_exit(), gpulog_init(nullptr), launch(1); }},
    {"destructor and no init", "1\n2\n" RESCUED, [] { launch_at_exit(), launch(1); }},
    {"destructor alone", "2\n", launch_at_exit},
    {"fork", "1\n", [] { launch(1), fork_and_exit(); }},
    {"no CUDA", "", [] { atexit(fail_if_cuda_has_started); }}};

static void whole_programs_print_all() {
  require_gpu();
  bool all_right = true;
  for (const auto &program : programs) {
    int status = 0;
    const std::string output = output_of_self(std::string("run '") + program.name + "'", status);
    all_right &= !status && output == program.output;
    fprintf(stderr, "%s: status %d, output:\n%s", program.name, status, output.c_str());
  }
  CHECK(all_right);
}

static __global__ void flood() {
  gpulog("late");
}

static void flood_at_exit() {
  CHECK_CUDA(cudaFree(nullptr));
  atexit([] { flood<<<200000, 1>>>(), cudaDeviceSynchronize(); });
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.ring = 1 << 20;
  CHECK_OK(gpulog_init(&options));
}

static void a_destructors_kernel_may_overfill_the_ring() {
  require_gpu();
  int status = 0;
  const std::string output = output_of_self("run flood", status);
  CHECK_EQUAL(status, 0);
  CHECK_EQUAL(output.find("gpulog: "), 200000 * strlen("late\n"));
  CHECK(output.find("lost") == std::string::npos);
}

static __global__ void every_kind() {
  const int me = global_thread();
  const float values[3] = {1, 2, float(me)};
  gpulog("none");
  gpulog_debug("filtered");
  if (me % 3)
    gpulog_error("%d %s", me, &"some text"[me % 9]);
  gpulog_warn("%f", gpulog_array(values, me % 4));
  gpulog_printf("%d %f\n", me, 0.5 * me);
}

static void they_read_as_they_do_from_the_ring() {
  require_gpu();
  std::vector<std::string> by_thread[2];
  for (bool early : {true, false}) {
    if (early)
      launch_unseen(every_kind, 1, 70);
    session log;
    if (!early)
      every_kind<<<1, 70>>>();
    CHECK_OK(log.stop());
    CHECK_EQUAL(log.records.size(), 3 * 70 + 46);
    CHECK(log.reports().empty());
    by_thread[early].resize(70);
    for (const kept_record &one : log.records)
      by_thread[early].at(one.thread[0]) += one.text + ";";
  }
  CHECK(by_thread[0] == by_thread[1]);
}

static __global__ void log_first() {
  gpulog_first(3, "some");
}

static void an_overflow_is_counted_exactly() {
  require_gpu();
  launch_unseen(log_steps, 256, 256, 0, 4);
  launch_unseen(log_first, 2, 50);
  step_checker checker;
  int firsts = 0;
  session log;
  log.take = [&](const gpulog_record &record) {
    record.argument_count ? checker(record) : void(firsts++);
  };
  CHECK_OK(log.stop());
  CHECK(checker.count > 4000);
  CHECK_EQUAL(checker.count + session::stats().lost, 256 * 256 * 4);
  CHECK_EQUAL(firsts, 3);
  CHECK_EQUAL(session::stats().skipped, 97);
}

static __global__ void log_for_a_while() {
  for (int step = 0; step < 100; step++) {
    gpulog("%d %d %u", global_thread(), step, seal(global_thread(), step));
    await_flag(nullptr, 0.005);
  }
}

static void a_kernel_that_runs_through_the_init_loses_nothing() {
  require_gpu();
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  log_for_a_while<<<1, 32, 0, stream>>>();
  session log;
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 32 * 100);
}

int main(int count, char **arguments) {
  for (const auto &program : programs)
    if (count == 3 && !strcmp(arguments[1], "run") && !strcmp(arguments[2], program.name))
      return program.run(), 0;
  if (count == 3 && !strcmp(arguments[2], "flood"))
    return flood_at_exit(), 0;
  static const test_case tests[] = {
      TEST(a_destructors_kernel_may_overfill_the_ring), TEST(they_read_as_they_do_from_the_ring),
      TEST(an_overflow_is_counted_exactly), TEST(a_kernel_that_runs_through_the_init_loses_nothing),
      TEST(whole_programs_print_all)};
  return run_tests(tests, std::size(tests), count, arguments, run_in_this_process);
}
