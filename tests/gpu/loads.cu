// Code that is loaded as a module or a library, in each way that CUDA has.
#include <cuda.h>

#include "gpu/session.cuh"

#include <fstream>
#include <sstream>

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
    CHECK(!cuCtxSynchronize() && !(module ? cuModuleUnload(module) : cuLibraryUnload(library)));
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

static void code_needs_no_attach_after_the_init() {
  session log;
  CHECK_CUDA(cudaFree(nullptr));
  for (const code &one : load_each_way()) {
    one.launch(7);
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

// The pointers lead to CUDA's own functions.
static void code_that_is_loaded_unseen_logs_from_its_first_launch_once_attached() {
  session log;
  auto *volatile load_module = cuModuleLoad;
  auto *volatile load_library = cuLibraryLoadFromFile;
  code module{}, library{};
  CHECK_CUDA(cudaFree(nullptr));
  CHECK(!load_module(&module.module, IMAGE) && !load_library(&library.library, IMAGE, NO_OPTIONS));
  module.launch(1), library.launch(2);
  CHECK_OK(gpulog_drain());
  CHECK(log.records.empty());
  CHECK_OK(gpulog_attach_module(module.module));
  CHECK_OK(gpulog_attach_library(library.library));
  module.launch(3), library.launch(4);
  CHECK_OK(log.stop());
  CHECK_EQUAL(log.records.size(), 4);
}

int main(int count, char **arguments) {
  static const test_case tests[] = {
      TEST(code_needs_no_attach_after_the_init), TEST(a_load_leaves_a_capture_intact),
      TEST(code_that_is_loaded_unseen_logs_from_its_first_launch_once_attached)};
  return run_tests(tests, std::size(tests), count, arguments, run_in_this_process);
}
