/* The modules and libraries with gpulog.cuh that the program is known to have loaded. CUDA cannot
 * list them, and a session may start only later. Any thread may make these calls. */
#ifndef GL_LOADS_H
#define GL_LOADS_H

#include "cuda/device.h"
#include "cuda/modules.h"

#include <gpulog/detail/layout.h>

/* One of the handles is NULL. Until it is bound, the code writes to its early buffer if `mark` is
 * GL_SEEN, and to printf if that is GL_RINGLESS. Returns 0 or an error: CUDA_ERROR_NOT_FOUND if it
 * has no binding. */
int gl_loads_add(CUcontext context, int ordinal, CUmodule module, CUlibrary library, gl_u32 mark);

/* Loads are numbered from 1 as they come. */
uint64_t gl_loads_latest(void);

/* A bit for each device that has had a load, and is in use. */
uint64_t gl_loads_devices(void);

/* Calls `visit` for each one above `after` that is still on this device. Returns 0 or an error. */
typedef void gl_load_visit(gl_variables code, void *context);
int gl_loads_each(const gl_device *device, uint64_t after, gl_load_visit *visit, void *context);

/* The memory of code that has been unloaded may have gone to the program, with the old bytes still
 * in it: that gives CUDA_ERROR_INVALID_VALUE. Or it has gone to other code, in the same allocation,
 * so the caller must check what is found. */
int gl_read_binding(const gl_device *device, CUdeviceptr address, unsigned long long allocation,
                    gl_binding *found);

#endif
