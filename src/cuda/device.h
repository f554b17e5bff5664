/* A device's primary context, and a stream on it that waits for none of the program's work. Each
 * call leaves the caller's current context as it was. */
#ifndef GL_DEVICE_H
#define GL_DEVICE_H

#include "cuda/machine.h"

#include <stdatomic.h>

typedef struct gl_device {
  int ordinal;
  CUcontext context;
  atomic_ullong context_id;
  CUstream stream;
  bool borrowed;
} gl_device;

/* Creates the context if the program has not; or uses `borrowed`, unless that is NULL, and must
 * then be closed before it goes. Close it even after a failure. */
int gl_device_open(gl_device *device, int ordinal, CUcontext borrowed);
void gl_device_close(gl_device *device);

/* Whether cudaDeviceReset has destroyed the stream and all else that belonged to the context. */
bool gl_device_was_reset(const gl_device *device);
int gl_device_reopen(gl_device *device);

/* An error that gpulog does not know is fatal from here on, if a harmless call repeats it. */
void gl_device_test_error(const gl_device *device, int error);

/* These return when the work is done. */
int gl_device_read(const gl_device *device, void *to, CUdeviceptr from, size_t size);
int gl_device_write(const gl_device *device, CUdeviceptr to, const void *from, size_t size);
int gl_device_clear(const gl_device *device, CUdeviceptr start, size_t size);

#endif
