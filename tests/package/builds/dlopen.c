#include "plugin.h"
#include "session.h"

#include <dlfcn.h>

static void *load(void) {
  void *library = dlopen(PLUGIN, RTLD_NOW);
  if (!library)
    FAIL("%s", dlerror());
  return library;
}

static void launch(void *library, unsigned threads) {
  const plugin *calls = dlsym(library, "left");
  CHECK(calls);
  calls->launch(threads);
}

static void unload(void *library) {
  CHECK_EQUAL(dlclose(library), 0);
  CHECK(!dlopen(PLUGIN, RTLD_NOW | RTLD_NOLOAD));
}

static void loaded_after_init_is_attached(void) {
  start_session();
  void *library = load();
  CHECK_EQUAL(gpulog_attach(), GPULOG_OK);
  launch(library, 33);
  CHECK_EQUAL(end_session(), GPULOG_OK);
  CHECK_EQUAL(times_logged("from left"), 33);
  CHECK_TEXT(explanations, "");
  unload(library);
}

static void never_attached_loses_nothing(void) {
  start_session();
  void *library = load();
  launch(library, 33);
  CHECK_EQUAL(end_session(), GPULOG_OK);
  CHECK_EQUAL(times_logged("from left"), 33);
  CHECK_TEXT(explanations, "");
  unload(library);
}

static void closed_before_the_drain(void) {
  start_session();
  for (int round = 0; round < 2; round++) {
    void *library = load();
    CHECK_EQUAL(gpulog_attach(), GPULOG_OK);
    launch(library, 33);
    unload(library);
  }
  CHECK_EQUAL(gpulog_drain(), GPULOG_OK);
  CHECK_EQUAL(times_logged("from left"), 66);
  CHECK_EQUAL(end_session(), GPULOG_OK);
  CHECK_TEXT(explanations, "");
}

TEST_MAIN(TEST(loaded_after_init_is_attached), TEST(never_attached_loses_nothing),
          TEST(closed_before_the_drain))
