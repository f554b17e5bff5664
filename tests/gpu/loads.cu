// Code that is loaded as a module or a library, in each way that CUDA has.
#include <cuda.h>

#include "gpu/session.cuh"

#include <fstream>
#include <sstream>
#include <thread>

static const char *image() {
  static const std::string bytes = (std::stringstream() << std::ifstream(IMAGE).rdbuf()).str();
  return bytes.data();
}

struct code {
  CUmodule module;
  CUlibrary library;

  void launch(int number) const {
    CUfunction function = nullptr;
    CHECK(module
              ? !cuModuleGetFunction(&function, module, "squares")
              : !cuLibraryGetKernel(reinterpret_cast<CUkernel *>(&function), library, "squares"));
    void *arguments[] = {&number};
    CHECK(!cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  }

  void unload() const {
    CHECK(!(module ? cuModuleUnload(module) : cuLibraryUnload(library)));
  }
};

#define NO_OPTIONS nullptr, nullptr, 0, nullptr, nullptr, 0

static int (*const loaders[])(code &) = {
    [](code &to) -> int { return cuModuleLoad(&to.module, IMAGE); },
    [](code &to) -> int { return cuModuleLoadData(&to.module, image()); },
    [](code &to) -> int { return cuModuleLoadDataEx(&to.module, image(), 0, nullptr, nullptr); },
    [](code &to) -> int { return cuModuleLoadFatBinary(&to.module, image()); },
    [](code &to) -> int { return cuLibraryLoadData(&to.library, image(), NO_OPTIONS); },
    [](code &to) -> int { return cuLibraryLoadFromFile(&to.library, IMAGE, NO_OPTIONS); },
#if CUDART_VERSION >= 12080
    [](code &to) -> int { return cudaLibraryLoadData(&to.library, image(), NO_OPTIONS); },
    [](code &to) -> int { return cudaLibraryLoadFromFile(&to.library, IMAGE, NO_OPTIONS); },
#endif
};

static std::vector<code> load_each_way() {
  std::vector<code> all(std::size(loaders));
  for (size_t i = 0; i < all.size(); i++)
    CHECK_EQUAL(loaders[i](all[i]), 0);
  return all;
}

static void code_from_before_the_init_logs_in_each_session() {
  CHECK_CUDA(cudaFree(nullptr));
  const std::vector<code> all = load_each_way();
  for (const code &one : all)
    one.launch(1);
  for (size_t earlier : {all.size(), size_t(0)}) {
    session log;
    for (const code &one : all)
      one.launch(2);
    CHECK_OK(log.stop());
    CHECK(log.reports().empty());
    CHECK_EQUAL(log.records.size(), earlier + all.size());
  }
}

static void code_needs_no_attach_after_the_init() {
  session log;
  CHECK_CUDA(cudaFree(nullptr));
  for (const code &one : load_each_way()) {
    one.launch(7);
    CHECK(!cuCtxSynchronize());
    one.unload();
  }
  CHECK_OK(log.stop());
  CHECK(log.reports().empty());
  CHECK_EQUAL(log.records.size(), std::size(loaders));
  for (const kept_record &one : log.records)
    CHECK_TEXT(one.text.c_str(), "7 squared is 49");
}

static void a_load_leaves_a_capture_intact() {
  session log;
  cudaStream_t stream;
  cudaGraph_t graph;
  CHECK_CUDA(cudaStreamCreate(&stream));
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  const std::vector<code> all = load_each_way();
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  for (const code &one : all)
    one.launch(7);
  CHECK_OK(log.stop());
  CHECK_EQUAL(log.records.size(), all.size());
}

static void need_context() {
  CUcontext current = nullptr;
  CHECK(!cuCtxGetCurrent(&current) && (current || !cudaFree(nullptr)));
}

static code loaded() {
  need_context();
  code made{};
  CHECK(!cuModuleLoad(&made.module, IMAGE));
  return made;
}

// The pointer leads to CUDA's own function.
static code loaded_unseen() {
  need_context();
  auto *volatile load = cuModuleLoad;
  code made{};
  CHECK(!load(&made.module, IMAGE));
  return made;
}

static void unload_each_way() {
  need_context();
  for (const code &one : load_each_way())
    one.launch(7), one.unload();
}

static CUcontext launch_in_own_context() {
  CUcontext context;
#if CUDA_VERSION >= 13000
  CHECK(!cuCtxCreate(&context, nullptr, 0, 0));
#else
  CHECK(!cuCtxCreate(&context, 0, 0));
#endif
  loaded().launch(7);
  CHECK(!cuCtxPopCurrent(&context));
  return context;
}

static void leave_context_to_a_thread_that_ends() {
  std::thread([] {
    CHECK(!cuCtxPushCurrent(launch_in_own_context()) && !cuCtxSynchronize());
  }).join();
}

static __global__ void square() {
  gpulog("7 squared is 49");
}

static void destroy_context_of_this_file() {
  CUcontext context = launch_in_own_context();
  CHECK(!cuCtxPushCurrent(context));
  square<<<1, 1>>>();
  CHECK(!cuCtxDestroy(context));
}

static void release_primary_context() {
  loaded().launch(7);
  CHECK(!cuCtxSynchronize() && !cuDevicePrimaryCtxRelease(0));
}

static void attach_late() {
  const code one = loaded_unseen();
  one.launch(7);
  CHECK(!gpulog_drain() && !gpulog_attach_module(one.module));
  one.launch(7);
}

static void load_at_exit() {
  need_context();
  atexit([] { loaded().launch(7), cuCtxSynchronize(); });
  gpulog_init(nullptr);
}

static const struct {
  size_t lines;
  void (*run)();
} programs[] = {{1, [] { loaded().launch(7); }},
                {1, [] { loaded().launch(7), gpulog_drain(), _exit(0); }},
                {1, [] { loaded().launch(7), cuCtxSynchronize(), cuDevicePrimaryCtxReset(0); }},
                {1, [] { loaded().launch(7), cudaDeviceReset(); }},
                {1, [] { loaded_unseen().launch(7), cuCtxSynchronize(); }},
                {std::size(loaders), unload_each_way},
                {1, [] { cuCtxDestroy(launch_in_own_context()); }},
                {1, leave_context_to_a_thread_that_ends},
                {2, destroy_context_of_this_file},
                {1, release_primary_context},
                {2, attach_late},
                {1, load_at_exit}};

static void whole_programs_print_each_line_once() {
  bool all_right = true;
  for (size_t i = 0; i < std::size(programs); i++) {
    std::string wanted;
    for (size_t line = 0; line < programs[i].lines; line++)
      wanted += "7 squared is 49\n";
    int status = 0;
    const std::string output = output_of_self("run " + std::to_string(i), status);
    all_right &= !status && output == wanted;
    fprintf(stderr, "%zu: status %d, output:\n%s", i, status, output.c_str());
  }
  CHECK(all_right);
}

int main(int count, char **arguments) {
  if (count == 3 && !strcmp(arguments[1], "run"))
    return cuInit(0), programs[std::stoi(arguments[2])].run(), 0;
  static const test_case tests[] = {TEST(code_needs_no_attach_after_the_init),
                                    TEST(a_load_leaves_a_capture_intact),
                                    TEST(code_from_before_the_init_logs_in_each_session),
                                    TEST(whole_programs_print_each_line_once)};
  return run_tests(tests, std::size(tests), count, arguments, run_in_this_process);
}
