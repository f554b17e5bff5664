#include "cuda/driver.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>

struct gl_driver gl_cu;

static int load_error;
static atomic_bool loaded;

static void find(const char *name, void *function) {
  enum cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSuccess;
  if (load_error)
    return;
#if CUDART_VERSION >= 12050
  load_error =
      (int)cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableLegacyStream, &found);
#else
  load_error = (int)cudaGetDriverEntryPoint(name, function, cudaEnableLegacyStream, &found);
#endif
  if (load_error)
    cudaGetLastError();
  else if (found != cudaDriverEntryPointSuccess)
    load_error = cudaErrorInsufficientDriver;
}

static void load(void) {
#define GL_FIND(name, version) find("cu" #name, &gl_cu.name);
  GL_DRIVER_FUNCTIONS(GL_FIND)
  if (!load_error)
    load_error = (int)gl_cu.Init(0);
  loaded = !load_error;
}

int gl_driver_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return load_error;
}

bool gl_driver_loaded(void) {
  return loaded;
}

int gl_device_count(void) {
  int count = 0;
  return gl_driver_load() || gl_cu.DeviceGetCount(&count) ? 0 : count;
}

int gl_device_attribute(int ordinal, CUdevice_attribute attribute) {
  int value = 0;
  return gl_driver_load() || gl_cu.DeviceGetAttribute(&value, attribute, ordinal) ? 0 : value;
}

int gl_current_device(void) {
  CUcontext context = NULL;
  CUdevice device = 0;
  /* With no context the call would fail, and compute-sanitizer reports each call that does. */
  if (gl_driver_load() || gl_cu.CtxGetCurrent(&context) || !context)
    return 0;
  return gl_cu.CtxGetDevice(&device) ? 0 : device;
}

CUcontext gl_retain_if_active(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  CUcontext context = NULL;
  if (gl_cu.DevicePrimaryCtxGetState(ordinal, &flags, &active) || !active ||
      gl_cu.DevicePrimaryCtxRetain(&context, ordinal))
    return NULL;
  return context;
}

gl_visit gl_enter(CUcontext context) {
  gl_visit visit = {!gl_cu.CtxPushCurrent(context), CU_STREAM_CAPTURE_MODE_RELAXED};
  gl_cu.ThreadExchangeStreamCaptureMode(&visit.mode);
  return visit;
}

void gl_leave(gl_visit visit) {
  CUcontext context = NULL;
  gl_cu.ThreadExchangeStreamCaptureMode(&visit.mode);
  if (visit.pushed)
    gl_cu.CtxPopCurrent(&context);
}
