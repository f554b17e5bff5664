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

/* For a function that not every driver has. */
bool gl_driver_find(const char *name, int version, void **function);

/* Whether another process can make a context on the device, after this one's fault too. */
bool gl_admits_another_process(int ordinal);

/* The device's primary context, retained, if the program has made it. Otherwise NULL. */
CUcontext gl_retain_if_active(int ordinal);

/* CUDA's id of the allocation that has this address, which is never used again; 0 outside any.
 * `owner`, unless it is NULL, gets its context. */
#define GL_UNKNOWN_ALLOCATION (~0ULL)
unsigned long long gl_allocation_at(CUcontext context, CUdeviceptr address, CUcontext *owner);

#endif
