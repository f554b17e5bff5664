// The stand-in machine as a libcuda.so.1, for the hooks. A kernel prints "device N" from each
// thread of its block: through the ring if its image calls this context's writer, or else as
// "built-in".
#define GPULOG_NO_CAPTURE_WRAPPERS // this file stands in for the functions that the header wraps
#include "run/libcuda.h"

#include <thread>

using namespace simulated;

CUresult run_image(const std::string &image, unsigned threads, uint64_t grid_id) {
  const uint64_t own = writers_address();
  CHECK(image.size() > sizeof "unloaded");
  const size_t at = image.find("\xbc\x7a\0\0", 0, 4);
  CHECK(at == std::string::npos || memcmp(&image[at - 4], &own, sizeof own) == 0);
  if (at == std::string::npos)
    return puts("built-in") < 0 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
  CHECK(writers_variables()->binding.flags & gpulog_detail::GL_BOUND);
  CHECK(current_context()->stack_limit > 1024);
  CHECK(owner_of(writers_variables()->binding.control) == current_gpu());
  // The last MOV R0 with a constant is the one before the call.
  uint32_t number = 0;
  memcpy(&number, &image.at(image.rfind("\x02\x78\0\0", std::string::npos, 4) + 4), sizeof number);
  run(*writers_variables(), {{1}, {threads}, 1, 1, true, grid_id, number},
      [] { gpulog_printf("device %u\n", thread_number()); });
  return CUDA_SUCCESS;
}

// The parameters have the names that CUDA's header gives them.

CUresult cuInit(unsigned) {
  return CUDA_SUCCESS;
}

std::string dump_path, request_path;

static CUresult set_for_dumps(int which, void *value, size_t *) {
  if (which == 5 || which == 6)
    (which == 5 ? dump_path : request_path) = static_cast<char *>(value);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  return DevicePrimaryCtxRetain(pctx, dev);
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev) {
  reset(gpu_at(dev));
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext ctx) {
  CHECK_EQUAL(ctx->resources, 0);
  ctx->id = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  return CtxSynchronize();
}

CUresult cuStreamSynchronize(CUstream hStream) {
  CUcontext popped = nullptr;
  CtxPushCurrent(hStream ? hStream->context : current_context());
  const CUresult error = StreamSynchronize(hStream);
  CtxPopCurrent(&popped);
  return error;
}

CUresult cuStreamQuery(CUstream) {
  return current_gpu()->hung ? CUDA_ERROR_NOT_READY : CUresult(current_gpu()->fault.load());
}

CUresult cuLaunchHostFunc(CUstream, CUhostFn fn, void *userData) {
  std::thread(fn, userData).join();
  return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream hStream, CUstreamCallback callback, void *userData,
                             unsigned) {
  std::thread(callback, hStream, CUDA_ERROR_UNKNOWN, userData).join();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit) {
  return CtxGetLimit(pvalue, limit);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return CtxSetLimit(limit, value);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  if (strncmp(static_cast<const char *>(image), ".version 99", strlen(".version 99")) == 0)
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  return ModuleLoadData(module, image);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *) {
  return give(hfunc, hmod);
}

CUresult cuModuleUnload(CUmodule hmod) {
  return ModuleUnload(hmod);
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *, void **, unsigned,
                           CUlibraryOption *, void **, unsigned) {
  return LibraryLoadData(library, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

CUresult cuLibraryUnload(CUlibrary library) {
  return LibraryUnload(library);
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name) {
  return LibraryGetKernel(pKernel, library, name);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUlibrary library, const char *name) {
  return LibraryGetGlobal(dptr, bytes, library, name);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attrib, int val, CUkernel kernel, CUdevice dev) {
  return KernelSetAttribute(attrib, val, kernel, dev);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice dev) {
  return KernelSetCacheConfig(kernel, config, dev);
}

// A module stands for its function. Only a library's kernel is given a grid of two. With a grid
// of four, a thread fails an assert.
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned, unsigned, unsigned blockDimX,
                        unsigned, unsigned, unsigned sharedMemBytes, CUstream, void **, void **) {
  if (gridDimX == 2 &&
      int(sharedMemBytes) > __atomic_load_n(&CUlibrary(f)->shared_bytes, __ATOMIC_RELAXED))
    return CUDA_ERROR_INVALID_VALUE;
  if (gridDimX == 4) {
    gpulog_detail::gl_mailbox &mailbox = *writers_variables()->binding.mailbox;
    mailbox.failed_asserts[0] = {"i < n", "k.cu", {4, 1, 1}, {1, 1, 1}, 7, 0, 0, 1, 0};
    mailbox.failed_warps[0] = {0, 0, 0, 1};
    current_gpu()->fault = cudaErrorAssert;
    return CUDA_SUCCESS;
  }
  while (gridDimX == 3 && current_gpu()->hung) // as with a full queue
    std::this_thread::yield();
  CHECK(gridDimX != 2 || !sharedMemBytes ||
        __atomic_load_n(&CUlibrary(f)->cache, __ATOMIC_RELAXED) == CU_FUNC_CACHE_PREFER_L1);
  return run_image(gridDimX == 2 ? CUlibrary(f)->image : CUmodule(f)->image, blockDimX);
}

static CUresult newer_synchronize(CUcontext, int) {
  return CUDA_ERROR_NOT_SUPPORTED;
}

// As CUDA 11 has it. The header gives its name to the next one.
extern "C" CUresult find_as_of_old(const char *, void **, int, cuuint64_t) asm("cuGetProcAddress");
CUresult find_as_of_old(const char *symbol, void **pfn, int version, cuuint64_t flags) {
  return cuGetProcAddress(symbol, pfn, version, flags, nullptr);
}

CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus) {
  if (cudaVersion > 20000)
    return give(pfn, newer_synchronize);
  if (strcmp(symbol, "cuGetProcAddress") == 0)
    return cudaVersion < 12000 ? give(pfn, find_as_of_old) : give(pfn, cuGetProcAddress);
  if (strcmp(symbol, "cuCoredumpSetAttributeGlobal") == 0 && getenv("CORE"))
    return give(pfn, set_for_dumps);
  if (graph_function(symbol))
    return give(pfn, graph_function(symbol));
  return GetProcAddress(symbol, pfn, 12000, flags, symbolStatus);
}
