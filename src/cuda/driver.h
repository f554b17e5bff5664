/* The driver's functions, taken from the runtime so that programs start where there is no driver.
 * gpulog works through these and not the runtime's, which would disturb the program's pending
 * error. Only this folder and the hooks of gpulog-run include this file. */
#ifndef GL_DRIVER_H
#define GL_DRIVER_H

#include "cuda/machine.h"

#include <cudaTypedefs.h>

#define GL_DRIVER_FUNCTIONS(X)                                                                     \
  X(Init, 2000)                                                                                    \
  X(DriverGetVersion, 2020)                                                                        \
  X(DeviceGetCount, 2000)                                                                          \
  X(DeviceGetName, 2000)                                                                           \
  X(DeviceGetAttribute, 2000)                                                                      \
  X(DevicePrimaryCtxRetain, 7000)                                                                  \
  X(DevicePrimaryCtxRelease, 11000)                                                                \
  X(DevicePrimaryCtxGetState, 7000)                                                                \
  X(CtxGetCurrent, 4000)                                                                           \
  X(CtxGetDevice, 2000)                                                                            \
  X(CtxGetId, 12000)                                                                               \
  X(CtxPushCurrent, 4000)                                                                          \
  X(CtxPopCurrent, 4000)                                                                           \
  X(CtxGetLimit, 3010)                                                                             \
  X(CtxSetLimit, 3010)                                                                             \
  X(CtxSynchronize, 2000)                                                                          \
  X(ThreadExchangeStreamCaptureMode, 10010)                                                        \
  X(StreamCreate, 2000)                                                                            \
  X(StreamCreateWithPriority, 5050)                                                                \
  X(StreamDestroy, 4000)                                                                           \
  X(StreamQuery, 2000)                                                                             \
  X(StreamSynchronize, 2000)                                                                       \
  X(StreamIsCapturing, 10000)                                                                      \
  X(StreamGetCaptureInfo, 11030)                                                                   \
  X(StreamGetCtx, 9020)                                                                            \
  X(StreamWaitEvent, 3020)                                                                         \
  X(EventCreate, 2000)                                                                             \
  X(EventRecord, 2000)                                                                             \
  X(EventDestroy, 4000)                                                                            \
  X(MemGetInfo, 3020)                                                                              \
  X(MemAlloc, 3020)                                                                                \
  X(MemFree, 3020)                                                                                 \
  X(MemGetAllocationGranularity, 10020)                                                            \
  X(MemCreate, 10020)                                                                              \
  X(MemRelease, 10020)                                                                             \
  X(MemExportToShareableHandle, 10020)                                                             \
  X(MemImportFromShareableHandle, 10020)                                                           \
  X(MemAddressReserve, 10020)                                                                      \
  X(MemAddressFree, 10020)                                                                         \
  X(MemMap, 10020)                                                                                 \
  X(MemUnmap, 10020)                                                                               \
  X(MemSetAccess, 10020)                                                                           \
  X(MemHostRegister, 6050)                                                                         \
  X(MemHostUnregister, 4000)                                                                       \
  X(MemHostGetDevicePointer, 3020)                                                                 \
  X(PointerGetAttributes, 7000)                                                                    \
  X(MemsetD8Async, 3020)                                                                           \
  X(MemcpyDtoHAsync, 3020)                                                                         \
  X(MemcpyHtoDAsync, 3020)                                                                         \
  X(ModuleLoadData, 2000)                                                                          \
  X(ModuleUnload, 2000)                                                                            \
  X(ModuleGetFunction, 2000)                                                                       \
  X(ModuleGetGlobal, 3020)                                                                         \
  X(LibraryLoadData, 12000)                                                                        \
  X(LibraryUnload, 12000)                                                                          \
  X(LibraryGetKernel, 12000)                                                                       \
  X(KernelSetAttribute, 12000)                                                                     \
  X(KernelSetCacheConfig, 12000)                                                                   \
  X(LinkCreate, 6050)                                                                              \
  X(LinkAddData, 6050)                                                                             \
  X(LinkComplete, 5050)                                                                            \
  X(LinkDestroy, 5050)                                                                             \
  X(LibraryGetGlobal, 12000)                                                                       \
  X(LaunchKernel, 4000)

/* Usable once gl_driver_load has succeeded. */
extern struct gl_driver {
#define GL_DECLARE(name, version) PFN_cu##name##_v##version name;
  GL_DRIVER_FUNCTIONS(GL_DECLARE)
#undef GL_DECLARE
} gl_cu;

/* Those that not every driver has, or that few programs need: X(name, version, parameters...).
 * A handle that may be a CUfunction or a CUkernel, or a CUmodule or a CUlibrary, is a `void *`. */
#define GL_OPTIONAL_FUNCTIONS(X)                                                                   \
  X(FuncGetName, 12030, const char **, void *)                                                     \
  X(KernelGetName, 12030, const char **, void *)                                                   \
  X(FuncGetParamInfo, 12040, void *, size_t, size_t *, size_t *)                                   \
  X(KernelGetParamInfo, 12040, void *, size_t, size_t *, size_t *)                                 \
  X(FuncGetAttribute, 12000, int *, CUfunction_attribute, void *)                                  \
  X(KernelGetAttribute, 12000, int *, CUfunction_attribute, void *, CUdevice)                      \
  X(ModuleGetFunctionCount, 12040, unsigned *, void *)                                             \
  X(LibraryGetKernelCount, 12040, unsigned *, void *)                                              \
  X(GraphGetNodes, 12000, CUgraph, CUgraphNode *, size_t *)                                        \
  X(GraphNodeGetType, 12000, CUgraphNode, CUgraphNodeType *)                                       \
  X(GraphKernelNodeGetParams, 12000, CUgraphNode, CUDA_KERNEL_NODE_PARAMS *)                       \
  X(GraphHostNodeGetParams, 12000, CUgraphNode, CUDA_HOST_NODE_PARAMS *)                           \
  X(GraphHostNodeSetParams, 12000, CUgraphNode, const CUDA_HOST_NODE_PARAMS *)                     \
  X(GraphChildGraphNodeGetGraph, 12000, CUgraphNode, CUgraph *)                                    \
  X(StreamWriteValue32, 12000, CUstream, CUdeviceptr, cuuint32_t, unsigned)                        \
  X(LogsDumpToMemory, 12090, void *, char *, size_t *, unsigned)                                   \
  X(CoredumpSetAttributeGlobal, 12010, int, void *, size_t *)

#define GL_TYPE(name, version, ...) typedef CUresult gl_cu##name(__VA_ARGS__);
#define GL_NUMBER(name, ...) GL_CU_##name,
GL_OPTIONAL_FUNCTIONS(GL_TYPE)
enum { GL_OPTIONAL_FUNCTIONS(GL_NUMBER) GL_CU_COUNT };

/* Each is looked up at its first use. One that is missing gives CUDA_ERROR_NOT_SUPPORTED. */
#define GL_CU(name) ((gl_cu##name *)gl_optional_function(GL_CU_##name))
typedef void gl_any_function(void);
gl_any_function *gl_optional_function(int number);

/* Builds a file into the library, with a NUL behind it. */
#define GL_EMBED(name, path)                                                                       \
  __asm__(".pushsection .rodata; .balign 16; " #name ": .incbin \"" path                           \
          "\"; .byte 0; .popsection");                                                             \
  extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-macro-parentheses) */

/* For a default stream, the current one. NULL if there is none. */
CUcontext gl_stream_context(CUstream stream);

/* In a module or, if that is NULL, in a library. `size` may be NULL. */
int gl_find_variable(CUcontext context, CUmodule module, CUlibrary library, const char *name,
                     CUdeviceptr *address, size_t *size);

/* Lets kernels reach host memory, for as long as the current context lasts. */
int gl_map_host_memory(void *start, size_t size, CUdeviceptr *address);

bool gl_is_under_mps(int ordinal);

/* Whether another process can make a context on the device, after this one's fault too. */
bool gl_admits_another_process(int ordinal);

/* The device's primary context, retained, if the program has made it. Otherwise NULL. */
CUcontext gl_retain_if_active(int ordinal);

/* CUDA's id of the allocation that has this address, which is never used again; 0 outside any.
 * `owner`, unless it is NULL, gets its context. `context` may be NULL. */
#define GL_UNKNOWN_ALLOCATION (~0ULL)
unsigned long long gl_allocation_at(CUcontext context, CUdeviceptr address, CUcontext *owner);

#endif
