// The driver's functions, under the names that src/cuda/driver.h gives them.
#include "simulated/machine.h"

#include "cuda/driver.h"
#include "support/check.h"

#include <map>
#include <memory>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

struct CUstream_st {
  simulated::gpu *device;
  std::shared_ptr<bool> capture{}; // true until it ends, for all the streams that have joined it
};

struct CUevent_st : CUstream_st {};

struct CUmod_st {
  simulated::gpu *device;
};

namespace simulated {

machine_state machine;

// ---- Devices and contexts. A context's handle is its gpu. ----

constexpr int deepest = 8;
static thread_local gpu *contexts[deepest];
static thread_local int depth;

gpu *current_gpu() {
  return contexts[depth];
}

void make_current(gpu &device) {
  contexts[depth] = &device;
}

void retain(gpu &device) {
  device.references++;
  device.ever_had_context = true;
}

static gpu &current() {
  CHECK(current_gpu() && current_gpu()->references > 0);
  return *current_gpu();
}

static gpu &gpu_at(CUdevice ordinal) {
  CHECK(ordinal >= 0 && ordinal < gpu_count);
  return machine.gpus[ordinal];
}

static CUresult fault() {
  return CUresult(machine.fault.load());
}

template <class T, class Value> static CUresult give(T *out, Value value) {
  *out = T(value);
  return CUDA_SUCCESS;
}

static CUresult Init(unsigned) {
  return CUDA_SUCCESS;
}

static CUresult DeviceGetCount(int *count) {
  return give(count, gpu_count);
}

static CUresult DeviceGetName(char *name, int size, CUdevice ordinal) {
  snprintf(name, size_t(size), "%s", gpu_at(ordinal).name);
  return CUDA_SUCCESS;
}

static CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal) {
  const gpu &device = gpu_at(ordinal);
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return give(value, device.architecture / 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, device.architecture % 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    return give(value,
                device.exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT);
  case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    return give(value, device.manages_virtual_memory);
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

static CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal) {
  retain(gpu_at(ordinal));
  return give(context, &gpu_at(ordinal));
}

static CUresult DevicePrimaryCtxRelease(CUdevice ordinal) {
  CHECK(gpu_at(ordinal).references-- > 0);
  return CUDA_SUCCESS;
}

static CUresult DevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active) {
  *flags = 0;
  return give(active, gpu_at(ordinal).references > 0);
}

static CUresult CtxGetCurrent(CUcontext *context) {
  return give(context, current_gpu());
}

static CUresult CtxGetDevice(CUdevice *ordinal) {
  return current_gpu() ? give(ordinal, current_gpu() - machine.gpus) : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult CtxGetId(CUcontext context, unsigned long long *id) {
  return give(id, context);
}

static CUresult CtxPushCurrent(CUcontext context) {
  CHECK(context && ++depth < deepest);
  return give(&contexts[depth], context);
}

static CUresult CtxPopCurrent(CUcontext *context) {
  CHECK(depth > 0);
  return give(context, contexts[depth--]);
}

static CUresult CtxSynchronize() {
  CHECK(!current().captures);
  return fault();
}

// ---- Streams ----

static CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  static thread_local CUstreamCaptureMode own;
  std::swap(own, *mode);
  return CUDA_SUCCESS;
}

static CUresult StreamCreate(CUstream *stream, unsigned) {
  if (fault())
    return fault();
  current().resources++;
  return give(stream, new CUstream_st{&current()});
}

static CUresult StreamDestroy(CUstream stream) {
  stream->device->resources--;
  delete stream;
  return CUDA_SUCCESS;
}

static bool is_default(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

static CUresult StreamSynchronize(CUstream stream) {
  const gpu &device = current();
  CHECK(is_default(stream) || stream->device == &device);
  return fault();
}

static CUresult StreamQuery(CUstream stream) {
  return StreamSynchronize(stream);
}

static CUresult StreamGetCtx(CUstream stream, CUcontext *context) {
  return give(context, stream->device);
}

// ---- Graph captures, on non-blocking streams ----

static CUresult StreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return give(status, !is_default(stream) && stream->capture && *stream->capture
                          ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                          : CU_STREAM_CAPTURE_STATUS_NONE);
}

static CUresult StreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                     CUgraph *, const CUgraphNode **, size_t *) {
  StreamIsCapturing(stream, status);
  return *status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? give(id, stream->capture.get())
                                                    : CUDA_SUCCESS;
}

static CUresult EventCreate(CUevent *event, unsigned) {
  current().resources++;
  return give(event, new CUevent_st{{&current()}});
}

static CUresult EventDestroy(CUevent event) {
  event->device->resources--;
  delete event;
  return CUDA_SUCCESS;
}

static CUresult EventRecord(CUevent event, CUstream stream) {
  CHECK(event->device == stream->device);
  return give(&event->capture, stream->capture);
}

static CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return give(&stream->capture, event->capture);
}

cudaStream_t create_stream() {
  CUstream stream = nullptr;
  CHECK_EQUAL(StreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  return stream;
}

void begin_capture(cudaStream_t stream) {
  stream->device->captures++;
  stream->capture = std::make_shared<bool>(true);
}

void end_capture_and_destroy(cudaStream_t stream) {
  stream->device->captures--;
  *stream->capture = false;
  StreamDestroy(stream);
}

// ---- Memory. A handle is a descriptor, so that gpulog-rescue can import it. ----

struct extent {
  size_t size;
  gpu *device;
};

static std::mutex extents_lock;
// Never destroyed: the library's exit handler may come later.
static auto &extents = *new std::map<CUdeviceptr, extent>;

static void *pointer(CUdeviceptr address) {
  return reinterpret_cast<void *>(address);
}

gpu *owner_of(const void *address) {
  const auto at = reinterpret_cast<CUdeviceptr>(address);
  for (gpu &device : machine.gpus)
    if (at - reinterpret_cast<CUdeviceptr>(&device.file) < sizeof device.file)
      return &device;
  std::lock_guard<std::mutex> guard(extents_lock);
  for (const auto &[start, found] : extents)
    if (at - start < found.size)
      return found.device;
  return nullptr;
}

static CUresult MemGetInfo(size_t *available, size_t *total) {
  *total = size_t(16) << 30;
  return give(available, current().out_of_memory ? 1 << 20 : *total);
}

static CUresult MemAddressReserve(CUdeviceptr *address, size_t size, size_t, CUdeviceptr,
                                  unsigned long long) {
  void *start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  current().resources++;
  std::lock_guard<std::mutex> guard(extents_lock);
  extents[CUdeviceptr(start)] = {size, &current()};
  return give(address, start);
}

static CUresult MemAddressFree(CUdeviceptr address, size_t) {
  std::lock_guard<std::mutex> guard(extents_lock);
  munmap(pointer(address), extents.at(address).size);
  extents.at(address).device->resources--;
  extents.erase(address);
  return CUDA_SUCCESS;
}

static CUresult MemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                             size_t) {
  CHECK(&gpu_at(access->location.id) == owner_of(pointer(address)));
  CHECK(mprotect(pointer(address), size, PROT_READ | PROT_WRITE) == 0);
  return CUDA_SUCCESS;
}

static CUresult MemAlloc(CUdeviceptr *address, size_t size) {
  if (current().out_of_memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  MemAddressReserve(address, size, 0, 0, 0);
  CHECK(mprotect(pointer(*address), size, PROT_READ | PROT_WRITE) == 0);
  memset(pointer(*address), 0xa5, size);
  return CUDA_SUCCESS;
}

static CUresult MemFree(CUdeviceptr address) {
  return MemAddressFree(address, 0);
}

static CUresult MemGetAllocationGranularity(size_t *unit, const CUmemAllocationProp *,
                                            CUmemAllocationGranularity_flags) {
  return give(unit, 2 << 20);
}

static CUresult MemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                          const CUmemAllocationProp *properties, unsigned long long) {
  CHECK(&gpu_at(properties->location.id) == &current() && current().manages_virtual_memory);
  if (current().out_of_memory)
    return CUDA_ERROR_OUT_OF_MEMORY;
  int descriptor = memfd_create("device", MFD_CLOEXEC);
  CHECK(descriptor >= 0 && ftruncate(descriptor, off_t(size)) == 0);
  current().resources++;
  return give(handle, descriptor);
}

static CUresult MemRelease(CUmemGenericAllocationHandle handle) {
  CHECK(close(int(handle)) == 0);
  current().resources--;
  return CUDA_SUCCESS;
}

static CUresult MemExportToShareableHandle(void *out, CUmemGenericAllocationHandle handle,
                                           CUmemAllocationHandleType, unsigned long long) {
  return current().exports_memory ? give(static_cast<int *>(out), dup(int(handle)))
                                  : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult MemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                             CUmemAllocationHandleType) {
  current().resources++;
  return give(handle, dup(int(reinterpret_cast<intptr_t>(shared))));
}

static CUresult MemMap(CUdeviceptr address, size_t size, size_t,
                       CUmemGenericAllocationHandle handle, unsigned long long) {
  CHECK(mmap(pointer(address), size, PROT_NONE, MAP_SHARED | MAP_FIXED, int(handle), 0) !=
        MAP_FAILED);
  return CUDA_SUCCESS;
}

static CUresult MemUnmap(CUdeviceptr address, size_t size) {
  CHECK(mprotect(pointer(address), size, PROT_NONE) == 0);
  return CUDA_SUCCESS;
}

static CUresult MemHostRegister(void *, size_t, unsigned) {
  current().resources++;
  return CUDA_SUCCESS;
}

static CUresult MemHostUnregister(void *) {
  current().resources--;
  return CUDA_SUCCESS;
}

static CUresult MemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned) {
  return give(address, host);
}

// ---- Copies, which may meet a running kernel ----

static CUresult start_work(CUdeviceptr address, CUstream stream) {
  const gpu *owner = owner_of(pointer(address));
  CHECK(!owner || owner == &current());
  return StreamQuery(stream);
}

static CUresult copy(void *to, const void *from, size_t size) {
  size_t at = 0;
  if ((uintptr_t(to) | uintptr_t(from)) % 8 == 0)
    for (; at + 8 <= size; at += 8)
      __atomic_store_n(
          static_cast<uint64_t *>(to) + at / 8,
          __atomic_load_n(static_cast<const uint64_t *>(from) + at / 8, __ATOMIC_RELAXED),
          __ATOMIC_RELAXED);
  memcpy(static_cast<char *>(to) + at, static_cast<const char *>(from) + at, size - at);
  return CUDA_SUCCESS;
}

static CUresult MemsetD8Async(CUdeviceptr address, unsigned char value, size_t size,
                              CUstream stream) {
  CUresult error = start_work(address, stream);
  if (!error)
    memset(pointer(address), value, size);
  return error;
}

static CUresult MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  CUresult error = start_work(from, stream);
  return error ? error : copy(to, pointer(from), size);
}

static CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  CUresult error = start_work(to, stream);
  return error ? error : copy(pointer(to), from, size);
}

// ---- Modules. The only one that the library loads holds the kernel that reads the clock. ----

static CUresult ModuleLoadData(CUmodule *module, const void *) {
  current().resources++;
  return give(module, new CUmod_st{&current()});
}

static CUresult ModuleUnload(CUmodule module) {
  module->device->resources--;
  delete module;
  return CUDA_SUCCESS;
}

static CUresult ModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  CHECK_TEXT(name, "gpulog_clock");
  return give(function, module->device);
}

static CUresult ModuleGetGlobal(CUdeviceptr *, size_t *, CUmodule, const char *) {
  return CUDA_ERROR_NOT_FOUND;
}

static CUresult LibraryGetGlobal(CUdeviceptr *, size_t *, CUlibrary, const char *) {
  return CUDA_ERROR_NOT_FOUND;
}

static CUresult LaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned,
                             unsigned, unsigned, CUstream stream, void **arguments, void **) {
  CHECK(function == CUfunction(&current()));
  CUresult error = StreamQuery(stream);
  if (!error)
    __atomic_store_n(static_cast<uint64_t *>(pointer(*static_cast<CUdeviceptr *>(arguments[0]))),
                     simulated::nanoseconds(), __ATOMIC_RELEASE);
  return error;
}

void *driver_function(const char *name) {
#define ENTRY(function, version)                                                                   \
  {"cu" #function, reinterpret_cast<void *>(PFN_cu##function##_v##version{function})},
  const std::pair<const char *, void *> entries[] = {GL_DRIVER_FUNCTIONS(ENTRY)};
  for (const auto &[known, function] : entries)
    if (strcmp(name, known) == 0)
      return function;
  return nullptr;
}

} // namespace simulated
