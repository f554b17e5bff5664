/* Reads a GPU's clock and the host's at one moment, with a kernel of one thread. These calls need
 * the device's context to be current, and the caller serializes them. */
#ifndef GL_CLOCK_H
#define GL_CLOCK_H

#include "cuda/driver.h"
#include "ring/timeline.h"

typedef struct gl_clock {
  CUmodule module;
  CUfunction kernel;
  CUstream stream; /* its own: on a busy GPU the kernel waits, and copies must not */
  unsigned long long *word;
  CUdeviceptr word_on_device;
} gl_clock;

/* `word` is mapped host memory. */
int gl_clock_open(gl_clock *clock, unsigned long long *word, CUdeviceptr word_on_device);
void gl_clock_close(gl_clock *clock);

/* No reading if the GPU does not answer in time. */
gl_clock_pair gl_clock_read(const gl_clock *clock, int64_t patience_ns);

#endif
