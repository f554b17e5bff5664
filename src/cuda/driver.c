#include "cuda/driver.h"

#include "base/buffer.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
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

static PFN_cuGetProcAddress_v12000 find;

static void *finder_of_run; /* it leads past gpulog-run's hooks */

/* Later, as in a launch, this could wait for another thread's dlopen. */
__attribute__((constructor(101))) static void look_for_run(void) {
  finder_of_run = dlsym(RTLD_DEFAULT, "gpulog_run_find");
}

bool gl_is_under_run(void) {
  return finder_of_run;
}

static bool look_up(const char *name, int version, void **function) {
  CUdriverProcAddressQueryResult result = CU_GET_PROC_ADDRESS_SUCCESS;
  return find && !find(name, function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &result) &&
         *function;
}

static int ask_runtime_for_finder(void) {
  enum cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSuccess;
#if CUDART_VERSION >= 12050
  cudaError_t error = cudaGetDriverEntryPointByVersion("cuGetProcAddress", (void **)&find,
                                                       API_VERSION, cudaEnableLegacyStream, &found);
#else
  cudaError_t error =
      cudaGetDriverEntryPoint("cuGetProcAddress", (void **)&find, cudaEnableLegacyStream, &found);
#endif
  if (error)
    cudaGetLastError();
  return (int)error;
}

static void load(void) {
  if (!(*(void **)&find = finder_of_run))
    load_error = ask_runtime_for_finder();
#define GL_ENTRY(name, version) {"cu" #name, (void **)&gl_cu.name},
  const struct {
    const char *name;
    void **function;
  } entries[] = {GL_DRIVER_FUNCTIONS(GL_ENTRY)};
  for (size_t i = 0; i < GL_COUNT(entries) && !load_error; i++)
    if (!look_up(entries[i].name, API_VERSION, entries[i].function))
      load_error = cudaErrorInsufficientDriver;
  if (!load_error)
    load_error = (int)gl_cu.Init(0);
  loaded = !load_error;
}

int gl_driver_load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return load_error;
}

static CUresult missing(void) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

gl_any_function *gl_optional_function(int number) {
#define GL_ROW(name, version, ...) {"cu" #name, version},
  static const struct {
    const char *name;
    int version;
  } all[] = {GL_OPTIONAL_FUNCTIONS(GL_ROW)};
  static gl_any_function *_Atomic kept[GL_CU_COUNT];
  gl_any_function *found = kept[number];
  if (found)
    return found;
  if (gl_driver_load() || !look_up(all[number].name, all[number].version, (void **)&found))
    found = (gl_any_function *)missing;
  kept[number] = found;
  return found;
}

bool gl_driver_loaded(void) {
  return loaded;
}

bool gl_cuda_has_started(void) {
  void *driver = loaded ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!driver)
    return loaded;
  PFN_cuDeviceGetCount_v2000 get_count = NULL;
  *(void **)&get_count = dlsym(driver, "cuDeviceGetCount");
  int count = 0;
  /* It fails before cuInit, and in a child that was forked after that. */
  const bool has_started = get_count && !get_count(&count);
  dlclose(driver);
  return has_started;
}

int gl_device_count(void) {
  int count = 0;
  return gl_driver_load() || gl_cu.DeviceGetCount(&count) ? 0 : count;
}

int gl_device_attribute(int ordinal, CUdevice_attribute attribute) {
  int value = 0;
  return gl_driver_load() || gl_cu.DeviceGetAttribute(&value, attribute, ordinal) ? 0 : value;
}

int gl_architecture_of(int ordinal) {
  return gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

CUcontext gl_stream_context(CUstream stream) {
  CUcontext context = NULL;
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    return gl_current_context();
  return gl_cu.StreamGetCtx(stream, &context) ? NULL : context;
}

int gl_find_variable(CUcontext context, CUmodule module, CUlibrary library, const char *name,
                     CUdeviceptr *address, size_t *size) {
  GL_VISIT(context);
  return (int)(module ? gl_cu.ModuleGetGlobal(address, size, module, name)
                      : gl_cu.LibraryGetGlobal(address, size, library, name));
}

int gl_map_host_memory(void *start, size_t size, CUdeviceptr *address) {
  CUresult error = gl_cu.MemHostRegister(
      start, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  if (!error && (error = gl_cu.MemHostGetDevicePointer(address, start, 0)))
    gl_cu.MemHostUnregister(start);
  return (int)error;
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

bool gl_is_under_mps(int ordinal) {
  const CUdevice_attribute mps_enabled = 133; /* by number, since it came with CUDA 12.3 */
  int version = 0;
  gl_cu.DriverGetVersion(&version);
  return version >= 12030
             ? gl_device_attribute(ordinal, mps_enabled)
             : getenv("CUDA_MPS_PIPE_DIRECTORY") || !access("/tmp/nvidia-mps/control", F_OK);
}

bool gl_is_under_sanitizer(void) {
  return getenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

/* An MPS server takes no new client after a fault, and compute-sanitizer's initcheck fails the
 * first access to memory that can be shared. */
bool gl_admits_another_process(int ordinal) {
  return gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_DEFAULT &&
         !gl_is_under_mps(ordinal) && !gl_is_under_sanitizer();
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

unsigned long long gl_allocation_at(CUcontext context, CUdeviceptr address, CUcontext *owner) {
  unsigned long long id = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_CONTEXT};
  GL_VISIT(context);
  CUresult error =
      gl_cu.PointerGetAttributes(owner ? 2 : 1, asked, (void *[]){&id, owner}, address);
  return error || visit.error ? GL_UNKNOWN_ALLOCATION : id;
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
