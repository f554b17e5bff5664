// A program for the stand-in driver. hooks.sh runs it under gpulog-run.
//
//   hooks CASE IMAGE
#define GPULOG_NO_CAPTURE_WRAPPERS // it is not linked with the library
#include "run/libcuda.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <iterator>
#include <malloc.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

using namespace simulated;

static const char *image;

static void use_device(int ordinal) {
  CUcontext context = nullptr;
  CHECK_EQUAL(cuDevicePrimaryCtxRetain(&context, ordinal), 0);
  make_current(*context);
}

static CUlibrary load_library(CUkernel *entry) {
  CUlibrary library = nullptr;
  CHECK_EQUAL(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0), 0);
  CHECK_EQUAL(cuLibraryGetKernel(entry, library, "k"), 0);
  return library;
}

static void launch_of(void *code, unsigned grid, unsigned shared_bytes = 0) {
  CHECK_EQUAL(cuLaunchKernel(CUfunction(code), grid, 1, 1, 1, 1, 1, shared_bytes, nullptr, nullptr,
                             nullptr),
              0);
}

static void print_from(CUkernel entry, unsigned shared_bytes = 0) {
  launch_of(entry, 2, shared_bytes);
  CHECK_EQUAL(cuCtxSynchronize(), 0);
}

static CUmodule load_as_module() {
  CUmodule module = nullptr;
  use_device(1);
  CHECK_EQUAL(cuModuleLoadData(&module, image), 0);
  return module;
}

static void each_way_to_the_driver() {
  CUmodule module = load_as_module();
  void *found[3] = {reinterpret_cast<void *>(cuCtxSynchronize),
                    dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxSynchronize")};
  void *find = nullptr;
  CHECK_EQUAL(cuGetProcAddress("cuGetProcAddress", &find, 12000, 0, nullptr), 0);
  CHECK_EQUAL(PFN_cuGetProcAddress_v12000(find)("cuCtxSynchronize", &found[2], 12000, 0, nullptr),
              0);
  for (void *synchronize : found) {
    launch_of(module, 1);
    usleep(30000);
    puts("before");
    CHECK_EQUAL(PFN_cuCtxSynchronize_v2000(synchronize)(), 0);
    puts("after");
  }
  CHECK_EQUAL(cuGetProcAddress("cuCtxSynchronize", &find, 99000, 0, nullptr), 0);
  CHECK(find != found[0]);
  CHECK(!machine.gpus[0].ever_had_context);
  launch_of(module, 1);
}

static void a_library_in_many_contexts(bool has_context) {
  CUkernel entry = nullptr;
  if (has_context)
    use_device(1);
  CUlibrary library = load_library(&entry);
  CHECK(!machine.gpus[0].ever_had_context);
  CHECK_EQUAL(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 9, entry, 0),
              0);
  CHECK_EQUAL(cuKernelSetCacheConfig(entry, CU_FUNC_CACHE_PREFER_L1, 0), 0);
  std::thread others[3];
  for (int i = 0; i < 3; i++)
    others[i] = std::thread([=] {
      use_device(1 + i / 2);
      print_from(entry, 9);
    });
  for (std::thread &other : others)
    other.join();
  use_device(1);
  CHECK_EQUAL(cuDevicePrimaryCtxReset(1), 0);
  use_device(1);
  print_from(entry, 9);
  CUcontext own = &create_context(3);
  print_from(entry, 9);
  CHECK_EQUAL(cuCtxDestroy(own), 0);
  CHECK(!machine.gpus[3].ever_had_context);
  use_device(2);
  print_from(entry, 9);
  CHECK_EQUAL(cuLibraryUnload(library), 0);
  CHECK_EQUAL(libraries_loaded(), 2); // the writer, and the kernel that takes notes
}

static void launch_through_dlsym() {
  void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
  CHECK_EQUAL(PFN_cuLaunchKernel_v4000(found)(CUfunction(load_as_module()), 1, 1, 1, 1, 1, 1, 0,
                                              nullptr, nullptr, nullptr),
              0);
}

static void as_cuda_11_starts() {
  const auto find = reinterpret_cast<CUresult (*)(const char *, void **, int, cuuint64_t)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress"));
  void *found = nullptr;
  for (int i = 0; i < 2; i++)
    CHECK_EQUAL(find("cuLaunchKernel", &found, 11080, 0), 0);
  launch_of(load_as_module(), 1);
}

// Nodes of 1, 2 and 3 threads.
static CUgraph make_graph(CUkernel entry) {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CHECK_EQUAL(cuGraphCreate(&graph, 0), 0);
  for (unsigned i = 0; i < 3; i++) {
    CUDA_KERNEL_NODE_PARAMS parameters{};
    parameters.blockDimX = i + 1;
    parameters.kern = entry;
    CHECK_EQUAL(cuGraphAddKernelNode(&node, graph, nullptr, 0, &parameters), 0);
    CHECK(parameters.kern == entry);
  }
  return graph;
}

static void a_graph(bool has_context) {
  CUkernel entry = nullptr;
  if (has_context)
    use_device(1);
  load_library(&entry);
  use_device(1);
  CUgraph graph = make_graph(entry);
  CUgraphExec instance = nullptr;
  CHECK_EQUAL(cuGraphInstantiateWithFlags(&instance, graph, 0), 0);
  CHECK_EQUAL(cuGraphLaunch(instance, nullptr), 0);
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void a_host_node_after_kernels() {
  CUkernel entry = nullptr;
  use_device(1);
  load_library(&entry);
  CUgraph graph = make_graph(entry);
  CUgraphNode node = nullptr;
  CUgraphExec instance = nullptr;
  const CUhostFn say = [](void *text) { puts(static_cast<char *>(text)); };
  CUDA_HOST_NODE_PARAMS own{say, const_cast<char *>("own")},
      other{say, const_cast<char *>("other")}, seen{};
  CHECK(!cuGraphAddHostNode(&node, graph, nullptr, 0, &own));
  CHECK(!cuGraphInstantiateWithFlags(&instance, graph, 0) && !cuGraphLaunch(instance, nullptr));
  CHECK(!cuGraphExecHostNodeSetParams(instance, node, &other) && !cuGraphLaunch(instance, nullptr));
  CHECK(!cuGraphExecUpdate(instance, graph, nullptr) && !cuGraphLaunch(instance, nullptr));
  CHECK(!cuGraphHostNodeGetParams(node, &seen) && seen.fn == say && seen.userData == own.userData);
}

// The second graph runs again with no launch, as if its kernels had never ended. A kernel's launch
// takes one grid id, so none other goes with it.
static void replays_beside_each_other() {
  CUkernel entry = nullptr;
  use_device(1);
  load_library(&entry);
  CUgraphExec instances[2] = {};
  for (CUgraphExec &instance : instances)
    CHECK_EQUAL(cuGraphInstantiateWithFlags(&instance, make_graph(entry), 0), 0);
  const auto unseen = PFN_cuGraphLaunch_v10000(graph_function("cuGraphLaunchUnseen"));
  for (int i = 0; i < 2; i++)
    CHECK(!cuGraphLaunch(instances[0], nullptr) && !unseen(instances[1], nullptr));
  const uint64_t before = next_grid_id();
  launch_of(entry, 2);
  CHECK_EQUAL(next_grid_id(), before + 2);
}

// Under a sanitizer this sees nothing, since that has an allocator of its own.
static void repeat_without_growing() {
  CUkernel entry = nullptr;
  use_device(1);
  load_library(&entry);
  CUgraph graph = make_graph(entry);
  size_t before = 0;
  for (int i = 0; i < 5000; i++) {
    CUgraphExec instance = nullptr;
    CHECK(!cuGraphInstantiateWithFlags(&instance, graph, 0) && !cuGraphExecDestroy(instance));
    CHECK(!cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, i, entry, 1));
    before = i == 100 ? mallinfo2().uordblks + mallinfo2().hblkhd : before;
  }
  CHECK(mallinfo2().uordblks + mallinfo2().hblkhd < before + 20000);
  print_from(entry);
}

// As captures open and close. It ends by printing how many kernels it has launched.
static void sessions_come_and_go_beside_launches() {
  CUmodule module = load_as_module();
  void *library = dlopen(GPULOG_LIBRARY, RTLD_NOW);
  const auto init = reinterpret_cast<int (*)(void *)>(dlsym(library, "gpulog_init"));
  const auto shut_down = reinterpret_cast<int (*)()>(dlsym(library, "gpulog_shutdown"));
  std::atomic<bool> done{false};
  int launches = 0;
  std::thread other([&] {
    make_current(machine.gpus[1].primary);
    for (; !done; launches++)
      launch_of(module, 1);
  });
  for (int i = 0; i < 15; i++)
    CHECK(!init(nullptr) && !usleep(2000) && !shut_down() && !usleep(2000));
  done = true;
  other.join();
  CHECK_EQUAL(cuCtxSynchronize(), 0);
  printf("%d\n", launches);
}

// The GPU gets 2.5 s of work while gpulog_init delivers what came before it. That is no hang.
static void busy_again_as_a_session_ends() {
  static std::thread worker;
  launch_of(load_as_module(), 1);
  void *library = dlopen(GPULOG_LIBRARY, RTLD_NOW);
  gpulog_sink *sink = [](const gpulog_record *, void *) {
    if (worker.joinable())
      return;
    machine.gpus[1].hung = true;
    worker = std::thread([] { machine.gpus[1].hung = usleep(2500000); });
  };
  CHECK(!reinterpret_cast<decltype(&gpulog_add_sink)>(dlsym(library, "gpulog_add_sink"))(sink,
                                                                                         nullptr));
  CHECK(!reinterpret_cast<int (*)(void *)>(dlsym(library, "gpulog_init"))(nullptr));
  worker.join();
}

static void fault_on_another_gpu() {
  launch_of(load_as_module(), 1);
  CUstream stream = create_stream();
  use_device(0);
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
}

// The built-in printf has printed by each of these.
static void at_each_flush_point() {
  CUmodule module = load_as_module();
  CUmodule other = nullptr;
  launch_of(module, 1);
  CHECK(!cuStreamQuery(nullptr) && puts("query"));
  launch_of(module, 1);
  CHECK(!cuModuleLoadData(&other, image) && puts("load"));
  launch_of(module, 1);
  CHECK(!cuModuleUnload(other) && puts("unload"));
  launch_of(module, 1);
  CUhostFn function = [](void *text) { puts(static_cast<char *>(text)); };
  CHECK(!cuLaunchHostFunc(nullptr, function, const_cast<char *>("function")));
  launch_of(module, 1);
  CUstreamCallback callback = [](CUstream, CUresult status, void *) { printf("%d\n", status); };
  CHECK(!cuStreamAddCallback(nullptr, callback, nullptr, 0));
  for (int i = 0; i < 2; i++)
    launch_of(module, 1);
  puts("launch");
}

// It calls nothing more until the file "stop" appears.
static void busy_elsewhere() {
  launch_of(load_as_module(), 1);
  for (int i = 0; i < 12000 && access("stop", F_OK) != 0; i++)
    usleep(10000);
}

static void fault_before_any_print() {
  use_device(1);
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void refused_again_and_again() {
  CUkernel entry = nullptr;
  use_device(1);
  load_library(&entry);
  for (int i = 0; i < 20; i++)
    CHECK(cuLaunchKernel(CUfunction(entry), 2, 1, 1, 1, 1, 1, 9, nullptr, nullptr, nullptr));
  print_from(entry);
  CHECK(cuLaunchKernel(CUfunction(entry), 2, 1, 1, 1, 1, 1, 9, nullptr, nullptr, nullptr));
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(cuStreamQuery(nullptr), CUDA_ERROR_ILLEGAL_ADDRESS);
}

// The driver writes the file that CORE names as its dump, when it is asked, and aborts.
static void hang_until_a_dump(bool in_a_launch) {
  CHECK_EQUAL(cuInit(0), 0);
  CUmodule module = load_as_module();
  launch_of(module, 1);
  CHECK_EQUAL(mkfifo(request_path.c_str(), 0600), 0);
  std::thread([pipe = open(request_path.c_str(), O_RDWR)] {
    char request = 0;
    CHECK_EQUAL(read(pipe, &request, 1), 1);
    std::ofstream(dump_path) << std::ifstream(getenv("CORE")).rdbuf();
    machine.gpus[1].hung = false;
    usleep(100000);
    abort();
  }).detach();
  machine.gpus[1].hung = true;
  if (in_a_launch)
    launch_of(module, 3);
  else
    cuCtxSynchronize();
  puts("it went on");
}

static void twice() {
  for (int i = 0; i < 2; i++)
    launch_of(load_as_module(), 1);
  CHECK_EQUAL(cuCtxSynchronize(), 0);
}

// The writer has room beyond any limit, and the program sees only its own.
static void limit_the_stack() {
  CUmodule module = load_as_module();
  size_t seen = 0;
  for (size_t limit : {1024U, 0U, 4096U}) {
    CHECK(limit == 1024 || !cuCtxSetLimit(CU_LIMIT_STACK_SIZE, limit));
    CHECK(!cuCtxGetLimit(&seen, CU_LIMIT_STACK_SIZE) && seen == limit);
    CHECK(current_context()->stack_limit > limit);
    launch_of(module, 1);
  }
}

static void ending(bool hangs) {
  CHECK_EQUAL(cuInit(0), 0);
  launch_of(load_as_module(), 1);
  gpu &device = machine.gpus[1];
  device.hung = hangs;
  device.fault = hangs ? cudaSuccess : cudaErrorIllegalAddress;
  std::thread end([&] { device.hung = usleep(hangs ? 1500000 : 0); });
  CHECK_EQUAL(cuCtxSynchronize(), hangs ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
  end.join();
}

// With `launches`, the GPU is never idle but always has new work.
static void poll_a_busy_gpu(bool launches) {
  CUmodule module = load_as_module();
  CUfunction function = nullptr;
  CHECK_EQUAL(cuModuleGetFunction(&function, module, "k"), 0);
  launch_of(function, 1);
  machine.gpus[1].hung = true;
  for (int i = 0; i < 60; i++, usleep(5000)) {
    CHECK_EQUAL(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
    if (launches)
      launch_of(function, 1);
  }
  machine.gpus[1].hung = false;
  CHECK_EQUAL(cuStreamQuery(nullptr), 0);
}

// A thread has told of its assert and waits for others, when another faults.
static void fault_behind_an_assert() {
  launch_of(load_as_module(), 1);
  gpulog_detail::gl_mailbox &mailbox = *writers_variables()->binding.mailbox;
  mailbox.failed_asserts[0] = {"i < n", "k.cu", {1, 1, 1}, {1, 1, 1}, 7, 0, 0, 1, 0};
  mailbox.failed_warps[0] = {0, 0, 0, 1};
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(cuCtxSynchronize(), CUDA_ERROR_ASSERT);
  CHECK_EQUAL(cuStreamQuery(nullptr), CUDA_ERROR_ASSERT);
}

static void after_the_exit_handler() {
  static CUmodule module = load_as_module();
  atexit([] { launch_of(module, 1); });
  launch_of(module, 1);
}

// As a service, until the file "stop" appears.
static void without_a_wait() {
  CUmodule module = load_as_module();
  for (int i = 0; i < 6000 && access("stop", F_OK) != 0; i++, usleep(10000))
    CHECK_EQUAL(cuLaunchKernel(CUfunction(module), 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, nullptr),
                0);
}

int main(int, char **arguments) {
  std::ifstream file(arguments[2]);
  image = keep(std::string(std::istreambuf_iterator<char>(file), {}))->c_str();
  const std::string name = arguments[1];
  if (name == "old_gpu")
    machine.gpus[1].architecture = 61;
  machine.gpus[1].out_of_memory = name == "full_gpu";
  const std::map<std::string, void (*)()> cases = {
      {"ways", each_way_to_the_driver},
      {"dlsym", launch_through_dlsym},
      {"library", [] { a_library_in_many_contexts(true); }},
      {"early_library", [] { a_library_in_many_contexts(false); }},
      {"graph", [] { a_graph(true); }},
      {"early_graph", [] { a_graph(false); }},
      {"host_node", a_host_node_after_kernels},
      {"cuda_11", as_cuda_11_starts},
      {"replays", replays_beside_each_other},
      {"repeats", repeat_without_growing},
      {"fault", [] { ending(false); }},
      {"hang", [] { ending(true); }},
      {"polls", [] { poll_a_busy_gpu(false); }},
      {"polls_and_launches", [] { poll_a_busy_gpu(true); }},
      {"assert_then_fault", fault_behind_an_assert},
      {"other_gpu", fault_on_another_gpu},
      {"sessions", sessions_come_and_go_beside_launches},
      {"latecomer", busy_again_as_a_session_ends},
      {"stack", limit_the_stack},
      {"service", without_a_wait},
      {"flush_points", at_each_flush_point},
      {"elsewhere", busy_elsewhere},
      {"early_fault", fault_before_any_print},
      {"late", after_the_exit_handler},
      {"refusals", refused_again_and_again},
      {"dump_in_wait", [] { hang_until_a_dump(false); }},
      {"dump_in_launch", [] { hang_until_a_dump(true); }},
      {"twice", twice},
      {"old_gpu", twice},
      {"full_gpu", twice}};
  cases.at(name)();
}
