/* A Python whose layout is not known is never read. Its version is the argument. */
#include "run/origin/origin.h"
#include "support/check.h"

int Py_IsInitialized(void);
const char *Py_GetVersion(void);
const char *PyGILState_GetThisThreadState(void);

static const char *version;

int Py_IsInitialized(void) {
  return 1;
}

const char *Py_GetVersion(void) {
  return version;
}

const char *PyGILState_GetThisThreadState(void) {
  FAIL("the frames of %s are read", version);
}

static __attribute__((noinline)) const gl_caller *launch(void) {
  return gl_caller_now(__builtin_return_address(0));
}

int main(int argc, char **argv) {
  CHECK_EQUAL(argc, 2);
  version = argv[1];
  CHECK(launch());
  return 0;
}
