/* The modules and libraries with gpulog.cuh that the program is known to have loaded. CUDA cannot
 * list them, and a session may start only later. Any thread may make these calls. */
#ifndef GL_LOADS_H
#define GL_LOADS_H

#include "base/vector.h"
#include "cuda/device.h"
#include "cuda/modules.h"

#include <gpulog/detail/layout.h>

/* It may be unloaded unseen, and CUDA crashes on a stale handle or context. */
typedef struct gl_load {
  gl_variables code;
  unsigned long long allocation; /* of the binding */
  uint64_t number;
  const void *handle;
  CUcontext context;
  int ordinal;
} gl_load;

typedef GL_VECTOR(gl_load) gl_loads;

/* One of the handles is NULL. From now on that code writes to its early buffer and not to printf.
 * Returns 0 or an error: CUDA_ERROR_NOT_FOUND if it has no binding. */
int gl_loads_add(CUcontext context, int ordinal, CUmodule module, CUlibrary library);

/* Loads are numbered from 1 as they come. */
uint64_t gl_loads_latest(void);

/* Gives it a new number, so that it is bound and its early buffer is read once more. False if
 * memory ran out. */
bool gl_loads_renew(gl_load load);

/* Those above `after` that have this handle, unless it is NULL. Free it. */
gl_loads gl_loads_list(uint64_t after, const void *handle);

/* Calls `visit` for each one above `after` that is still on this device. Returns 0 or an error. */
typedef void gl_load_visit(gl_variables code, void *context);
int gl_loads_each(const gl_device *device, uint64_t after, gl_load_visit *visit, void *context);

/* The memory of code that has been unloaded may have gone to the program, with the old bytes still
 * in it: that gives CUDA_ERROR_INVALID_VALUE. Or it has gone to other code, in the same allocation,
 * so the caller must check what is found. */
int gl_read_binding(const gl_device *device, CUdeviceptr address, unsigned long long allocation,
                    gl_binding *found);

#endif
