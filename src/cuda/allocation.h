/* Device memory that can outlive its context: another process can hold it, and cudaDeviceReset
 * leaves it alone. These calls need the device's context to be current. */
#ifndef GL_ALLOCATION_H
#define GL_ALLOCATION_H

#include "cuda/machine.h"

typedef struct gl_allocation {
  CUdeviceptr address; /* 0 if there is none */
  size_t size;
  int descriptor; /* for gl_allocation_import, or -1 */
  bool durable;   /* false on a device with no virtual memory management */
} gl_allocation;

int gl_allocation_create(gl_allocation *allocation, int ordinal, size_t size, bool exported);

/* `size` is that of the exported allocation. The descriptor stays the caller's. */
int gl_allocation_import(gl_allocation *allocation, int ordinal, size_t size, int descriptor);

void gl_allocation_free(gl_allocation *allocation);

#endif
