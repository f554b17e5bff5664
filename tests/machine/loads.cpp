// Modules that are loaded and unloaded with no attach.
#include "machine/unbound.h"

#include <thread>

using namespace simulated;
using namespace gpulog_detail;

// As gpulog's header does around cuModuleLoad.
static CUmod_st *load_unattached() {
  cudaSetDevice(0);
  CUmod_st *module = load_module();
  gpulog_private_after_module_load(module);
  return module;
}

static void say_in(CUmod_st *module, int number) {
  run(variables_of(module), {{1}, {1}}, [=] { gpulog("%d", number); });
}

static void unload_from_another_device() {
  CUmod_st *module = load_unattached();
  say_in(module, 1);
  cudaSetDevice(1);
  variables_of(module) = {};
}

static void say_in_own_context() {
  create_context(0);
  CUmod_st *module = load_module();
  gpulog_private_after_module_load(module);
  say_in(module, 1);
}

static bool prints(CUmod_st *module) {
  return variables_of(module).binding.is_seen != GL_SEEN;
}

static void a_module_needs_no_attach() {
  CHECK_OUTPUT("1\n", gpulog_init(nullptr), say_in(load_unattached(), 1));
  CHECK_OUTPUT("1\n", say_in(load_unattached(), 1));
  CHECK_OUTPUT("1\n", say_in(load_unattached(), 1), gpulog_drain(), _exit(0));
  CHECK_OUTPUT("1\n", unload_from_another_device());
  CHECK_OUTPUT("", setenv("GPULOG_DEVICES", "none", 1), gpulog_init(nullptr),
               say_in(load_unattached(), 1));
  CHECK_CONTAINS(output_of([] {
                   setenv("GPULOG_LEVEL", "nonsense", 1);
                   CHECK(prints(load_unattached()));
                 }).c_str(),
                 "GPULOG_LEVEL");
  CHECK_OUTPUT("1\n", cudaSetDevice(1), std::thread(say_in_own_context).join());
  CHECK_OUTPUT("1\n", setenv("GPULOG_RESCUE", "off", 1),
               atexit([] { say_in(load_unattached(), 1); }));
  CHECK_OUTPUT("", atexit([] { CHECK(prints(load_unattached())); }), load_unattached());
}

static void a_module_from_before_the_init_logs_in_each_session() {
  CUmod_st *module = load_unattached();
  say_in(module, 1);
  session log;
  for (int number : {2, 3}) {
    CHECK_OK(log.start());
    say_in(module, number);
    CHECK_OK(gpulog_shutdown());
  }
  CHECK_TEXT(messages(log).c_str(), "1;2;3;");
  log.expect_silence();
}

static void a_later_session_binds_a_module_on_another_device() {
  CUmod_st *module = load_unattached();
  CHECK_EQUAL(cudaSetDevice(1), cudaSuccess);
  session log;
  CHECK_OK(log.start());
  say_in(module, 1);
  variables_of(module) = {};
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void a_module_that_gets_no_ring_prints_until_there_is_one() {
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  CUmod_st *module = load_module();
  machine.gpus[0].out_of_memory = true;
  gpulog_private_after_module_load(module);
  machine.gpus[0].out_of_memory = false;
  CHECK(prints(module));
  session log;
  CHECK_OK(log.start());
  CHECK(!prints(module));
  say_in(module, 1);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void other_code_in_a_modules_place_is_not_bound() {
  variables &place = variables_of(load_unattached());
  place = {};
  session log;
  CHECK_OK(log.start());
  CHECK(!place.binding.control);
  CHECK_OK(gpulog_shutdown());
}

static void a_load_beside_a_shutdown_stays_bound_to_no_ring() {
  for (int round = 0; round < 20; round++) {
    CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
    CUmod_st *module = load_module();
    session log;
    CHECK_OK(log.start());
    std::atomic<bool> has_ended{false};
    std::thread loader([&] {
      cudaSetDevice(0);
      while (!has_ended)
        gpulog_private_after_module_load(module);
    });
    CHECK_OK(gpulog_drain());
    CHECK_OK(gpulog_shutdown());
    has_ended = true;
    loader.join();
    CHECK(!(variables_of(module).binding.flags & GL_BOUND));
  }
}

TEST_MAIN(TEST(a_module_needs_no_attach),
          PROCESS_TEST(a_later_session_binds_a_module_on_another_device),
          PROCESS_TEST(a_module_from_before_the_init_logs_in_each_session),
          PROCESS_TEST(a_module_that_gets_no_ring_prints_until_there_is_one),
          PROCESS_TEST(other_code_in_a_modules_place_is_not_bound),
          PROCESS_TEST(a_load_beside_a_shutdown_stays_bound_to_no_ring))
