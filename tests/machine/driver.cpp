// The stand-in driver's devices, contexts, streams and graph captures.
#include "machine/driver.h"

#include <string>
#include <unistd.h>
#include <utility>

namespace simulated {

machine_state machine;

// ---- Devices and contexts ----

constexpr int deepest = 8;
static thread_local CUctx_st *contexts[deepest];
static thread_local int depth;
static std::atomic<unsigned long long> contexts_made;

CUctx_st *current_context() {
  return contexts[depth];
}

gpu *current_gpu() {
  return current_context() ? current_context()->device : nullptr;
}

void make_current(CUctx_st &context) {
  contexts[depth] = &context;
}

void retain(gpu &device) {
  unsigned long long none = 0;
  device.primary.id.compare_exchange_strong(none, ++contexts_made);
  device.references++;
  device.ever_had_context = true;
}

// The handle and the references stay, as they do in CUDA.
void reset(gpu &device) {
  device.primary.id = 0;
  device.resources -= device.primary.resources.exchange(0);
  device.file = {};
}

CUctx_st &create_context(int ordinal) {
  static CUctx_st made[4];
  static size_t count;
  CHECK(count < std::size(made));
  CUctx_st &context = made[count++];
  context.device = &gpu_at(ordinal);
  context.id = ++contexts_made;
  make_current(context);
  context.file = static_cast<variables *>(allocate(sizeof(variables)));
  return context;
}

gpu &current() {
  const CUctx_st *context = current_context();
  CHECK(context && (context != &context->device->primary || context->device->references > 0));
  return *context->device;
}

gpu &gpu_at(CUdevice ordinal) {
  CHECK(ordinal >= 0 && ordinal < gpu_count);
  return machine.gpus[ordinal];
}

CUresult fault() {
  return !current_context()->id ? CUDA_ERROR_CONTEXT_IS_DESTROYED
         : machine.fault        ? CUresult(machine.fault.load())
                                : CUresult(current().fault.load());
}

CUstream_st own(int change) {
  current().resources += change;
  current_context()->resources += change;
  return {current_context(), current_context()->id};
}

CUresult disown(CUstream_st *resource) {
  CHECK_EQUAL(resource->context_id, resource->context->id);
  resource->context_id = 0;
  resource->context->resources--;
  resource->context->device->resources--;
  return CUDA_SUCCESS;
}

// Only the environment reaches gpulog-rescue.
constexpr const char *filler = "STAND_IN_FILLED_BY";

void fill_gpus_until_this_process_ends() {
  setenv(filler, ("/proc/" + std::to_string(getpid()) + "/exe").c_str(), 1);
  machine.is_filler = true;
}

static bool has_room_for_a_context() {
  static int lag = 2; // the driver frees a process's memory a moment after its end
  const char *program = getenv(filler);
  return !program || machine.is_filler || (access(program, F_OK) && lag-- <= 0);
}

CUresult Init(unsigned) {
  return CUDA_SUCCESS;
}

CUresult DriverGetVersion(int *version) {
  return give(version, machine.driver_version);
}

CUresult DeviceGetCount(int *count) {
  return give(count, gpu_count);
}

CUresult DeviceGetName(char *name, int size, CUdevice ordinal) {
  snprintf(name, size_t(size), "%s", gpu_at(ordinal).name);
  return CUDA_SUCCESS;
}

CUresult DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice ordinal) {
  const gpu &device = gpu_at(ordinal);
  if (attribute == 133)
    return give(value, device.under_mps);
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return give(value, device.architecture / 10);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return give(value, device.architecture % 10);
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return give(value, 2);
  case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    return give(value,
                device.exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT);
  case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    return give(value, device.manages_virtual_memory);
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult DevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal) {
  if (!has_room_for_a_context())
    return CUDA_ERROR_OUT_OF_MEMORY;
  retain(gpu_at(ordinal));
  return give(context, &gpu_at(ordinal).primary);
}

CUresult DevicePrimaryCtxRelease(CUdevice ordinal) {
  CHECK(gpu_at(ordinal).references-- > 0);
  return CUDA_SUCCESS;
}

CUresult DevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *active) {
  *flags = 0;
  return give(active, gpu_at(ordinal).references > 0 && gpu_at(ordinal).primary.id);
}

CUresult CtxGetCurrent(CUcontext *context) {
  return give(context, current_context());
}

CUresult CtxGetDevice(CUdevice *ordinal) {
  return current_gpu() ? give(ordinal, current_gpu() - machine.gpus) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult CtxGetId(CUcontext context, unsigned long long *id) {
  return context->id ? give(id, context->id.load()) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult CtxPushCurrent(CUcontext context) {
  CHECK(context && ++depth < deepest);
  return give(&contexts[depth], context);
}

CUresult CtxPopCurrent(CUcontext *context) {
  CHECK(depth > 0);
  return give(context, contexts[depth--]);
}

CUresult CtxGetLimit(size_t *value, CUlimit) {
  return give(value, current_context()->stack_limit.load());
}

CUresult CtxSetLimit(CUlimit, size_t value) {
  current_context()->stack_limit = value;
  return CUDA_SUCCESS;
}

CUresult CtxSynchronize() {
  CHECK(!current().captures);
  if (current_context()->queued)
    std::exchange(current_context()->queued, nullptr)();
  return StreamSynchronize(CU_STREAM_LEGACY);
}

// ---- Streams ----

CUresult ThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  static thread_local CUstreamCaptureMode own;
  std::swap(own, *mode);
  return CUDA_SUCCESS;
}

CUresult StreamCreate(CUstream *stream, unsigned) {
  return fault() ? fault() : give(stream, keep(own()));
}

CUresult StreamCreateWithPriority(CUstream *stream, unsigned flags, int) {
  return StreamCreate(stream, flags);
}

CUresult StreamDestroy(CUstream stream) {
  return disown(stream);
}

static bool is_default(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUresult StreamQuery(CUstream stream) {
  if (fault())
    return fault();
  CHECK(is_default(stream) || stream->context_id == current_context()->id);
  return is_default(stream) && current().hung ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult StreamSynchronize(CUstream stream) {
  CUresult error = CUDA_SUCCESS;
  while ((error = StreamQuery(stream)) == CUDA_ERROR_NOT_READY)
    usleep(200);
  return error;
}

CUresult StreamGetCtx(CUstream stream, CUcontext *context) {
  return give(context, stream->context);
}

// ---- Graph captures, on non-blocking streams ----

CUresult StreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return give(status, !is_default(stream) && stream->capture && *stream->capture >= 0
                          ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                          : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult StreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                              CUgraph *, const CUgraphNode **, size_t *) {
  StreamIsCapturing(stream, status);
  return *status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? give(id, stream->capture.get())
                                                    : CUDA_SUCCESS;
}

CUresult EventCreate(CUevent *event, unsigned) {
  return give(event, keep(CUevent_st{own()}));
}

CUresult EventDestroy(CUevent event) {
  return disown(event);
}

CUresult EventRecord(CUevent event, CUstream stream) {
  CHECK(event->context == stream->context);
  return give(&event->recorded, stream);
}

CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  CUstream_st &other = *event->recorded;
  if (stream->capture != other.capture) {
    stream->capture = other.capture;
    stream->forked = true;
    ++*other.capture;
  } else if (std::exchange(other.forked, false)) {
    --*other.capture;
  }
  return CUDA_SUCCESS;
}

cudaStream_t create_stream() {
  CUstream stream = nullptr;
  CHECK_EQUAL(StreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
  return stream;
}

void begin_capture(cudaStream_t stream) {
  stream->context->device->captures++;
  stream->capture = std::make_shared<int>(0);
}

void end_capture_and_destroy(cudaStream_t stream) {
  stream->context->device->captures--;
  CHECK_EQUAL(std::exchange(*stream->capture, -1), 0);
  StreamDestroy(stream);
}

// ---- Entry points ----

template <auto Function, class... Arguments>
static CUresult unless_failing(Arguments... arguments) {
  return machine.next_call_fails() ? CUDA_ERROR_UNKNOWN : Function(arguments...);
}

template <auto Function, class... Arguments> static void *entry(CUresult (*)(Arguments...)) {
  return reinterpret_cast<void *>(unless_failing<Function, Arguments...>);
}

CUresult GetProcAddress(const char *name, void **function, int version, cuuint64_t,
                        CUdriverProcAddressQueryResult *) {
  // From 12.3 on, cuStreamGetCaptureInfo has another signature.
  CHECK(version < 12030);
#define ENTRY(function, version) {"cu" #function, entry<function>(function)},
  const std::pair<const char *, void *> entries[] = {GL_DRIVER_FUNCTIONS(ENTRY)};
  *function = nullptr;
  for (const auto &[known, found] : entries)
    if (strcmp(name, known) == 0 && strcmp(name, machine.missing_function) != 0)
      *function = found;
  return CUDA_SUCCESS;
}

} // namespace simulated
