#include "cuda/driver.h"

#include "base/buffer.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct gl_driver gl_cu;

static int load_error;
static atomic_bool loaded;

/* A function's signature depends on the version that it is asked for at. The runtime would ask at
 * its own, so only cuGetProcAddress is taken from it. */
enum { API_VERSION = 12000 };

static void load(void) {
  PFN_cuGetProcAddress_v12000 find = NULL;
  enum cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSuccess;
#if CUDART_VERSION >= 12050
  load_error = (int)cudaGetDriverEntryPointByVersion("cuGetProcAddress", (void **)&find,
                                                     API_VERSION, cudaEnableLegacyStream, &found);
#else
  load_error = (int)cudaGetDriverEntryPoint("cuGetProcAddress", (void **)&find,
                                            cudaEnableLegacyStream, &found);
#endif
  if (load_error) {
    cudaGetLastError();
    return;
  }
#define GL_ENTRY(name, version) {"cu" #name, (void **)&gl_cu.name},
  const struct {
    const char *name;
    void **function;
  } entries[] = {GL_DRIVER_FUNCTIONS(GL_ENTRY)};
  for (size_t i = 0; i < GL_COUNT(entries) && !load_error; i++) {
    CUdriverProcAddressQueryResult result = CU_GET_PROC_ADDRESS_SUCCESS;
    if (!find ||
        find(entries[i].name, entries[i].function, API_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
             &result) ||
        !*entries[i].function)
      load_error = cudaErrorInsufficientDriver;
  }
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

CUcontext gl_current_context(void) {
  CUcontext context = NULL;
  return gl_driver_load() || gl_cu.CtxGetCurrent(&context) ? NULL : context;
}

int gl_current_device(void) {
  CUdevice device = 0;
  /* With no context the call would fail, and compute-sanitizer reports each call that does. */
  return !gl_current_context() || gl_cu.CtxGetDevice(&device) ? 0 : device;
}

/* An MPS server takes no new client after a fault. */
static bool is_under_mps(int ordinal) {
  const CUdevice_attribute mps_enabled = 133; /* by number, since it came with CUDA 12.3 */
  int version = 0;
  cudaDriverGetVersion(&version);
  return version >= 12030
             ? gl_device_attribute(ordinal, mps_enabled)
             : getenv("CUDA_MPS_PIPE_DIRECTORY") || !access("/tmp/nvidia-mps/control", F_OK);
}

bool gl_admits_another_process(int ordinal) {
  return gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_DEFAULT &&
         !is_under_mps(ordinal);
}

bool gl_device_is_active(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  return !gl_cu.DevicePrimaryCtxGetState(ordinal, &flags, &active) && active;
}

CUcontext gl_retain_if_active(int ordinal) {
  CUcontext context = NULL;
  if (!gl_device_is_active(ordinal) || gl_cu.DevicePrimaryCtxRetain(&context, ordinal))
    return NULL;
  return context;
}

gl_visit gl_enter(CUcontext context) {
  gl_visit visit = {(int)gl_cu.CtxPushCurrent(context), CU_STREAM_CAPTURE_MODE_RELAXED};
  gl_cu.ThreadExchangeStreamCaptureMode(&visit.mode);
  return visit;
}

void gl_leave(gl_visit visit) {
  CUcontext context = NULL;
  gl_cu.ThreadExchangeStreamCaptureMode(&visit.mode);
  if (!visit.error)
    gl_cu.CtxPopCurrent(&context);
}
