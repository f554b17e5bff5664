/* What gpulog-rescue holds for a program, and what it does with that when the program dies. */
#ifndef GL_ESTATE_H
#define GL_ESTATE_H

#include "cuda/allocation.h"
#include "cuda/device.h"
#include "deliver/collector.h"
#include "runtime/channel.h"

typedef struct gl_holding {
  gl_ring ring;
  int descriptor; /* of its device memory, or -1 */
  size_t size;
  gl_device device;
  gl_allocation allocation;
  int error; /* of the last read that failed */
} gl_holding;

typedef struct gl_estate {
  char *area;
  int text; /* a descriptor, or -1 */
  char *log, *pattern;
  gl_collector collector;
  gl_holding holdings[GL_MAX_RINGS]; /* the host's first */
  size_t count;
} gl_estate;

/* These return 0 or a cudaError_t. The first read of a device makes a context on it. */
int gl_estate_add(gl_estate *estate, gl_shape shape, const int descriptors[2], size_t size);
int gl_estate_read(gl_estate *estate, int ordinal, uint64_t offset, void *out, size_t size);
void gl_estate_leave_gpus(gl_estate *estate);

/* Writes out what is left in the rings. */
void gl_estate_settle(gl_estate *estate);

#endif
