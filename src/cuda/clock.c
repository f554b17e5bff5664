#include "cuda/clock.h"

#include "base/buffer.h"

GL_EMBED(gl_clock_image, GL_IMAGE);
GL_EMBED(gl_clock_text, GL_TEXT);

/* About how long a store takes to reach the host, and the longest gap between two glances at it
 * that still dates it well. */
enum { STORE_NS = 500, SHARP_NS = 5000, ATTEMPTS = 3 };

int gl_clock_open(gl_clock *clock, unsigned long long *word, CUdeviceptr word_on_device) {
  *clock = (gl_clock){.word_on_device = word_on_device};
  clock->word = word;
  CUresult error = gl_cu.ModuleLoadData(&clock->module, gl_clock_image);
  /* A Jetson runs no machine code but its own. */
  if (error == CUDA_ERROR_NO_BINARY_FOR_GPU)
    error = gl_cu.ModuleLoadData(&clock->module, gl_clock_text);
  if (!error)
    error = gl_cu.ModuleGetFunction(&clock->kernel, clock->module, "gpulog_clock");
  if (!error)
    error = gl_cu.StreamCreate(&clock->stream, CU_STREAM_NON_BLOCKING);
  return (int)error;
}

void gl_clock_close(gl_clock *clock) {
  if (clock->stream)
    gl_cu.StreamDestroy(clock->stream);
  if (clock->module)
    gl_cu.ModuleUnload(clock->module);
  *clock = (gl_clock){0};
}

gl_clock_pair gl_clock_read(const gl_clock *clock, int64_t patience_ns) {
  gl_clock_pair best = {0};
  int64_t best_gap = INT64_MAX;
  /* A kernel that came too late last time must not be taken for this one. */
  if (gl_cu.StreamQuery(clock->stream))
    return best;
  for (int i = 0; i < ATTEMPTS && best_gap > SHARP_NS; i++) {
    CUdeviceptr out = clock->word_on_device;
    __atomic_store_n(clock->word, 0, __ATOMIC_RELEASE);
    int64_t unseen = gl_now_ns();
    if (gl_cu.LaunchKernel(clock->kernel, 1, 1, 1, 1, 1, 1, 0, clock->stream, (void *[]){&out}, 0))
      break;
    const int64_t deadline = gl_now_ns() + patience_ns;
    unsigned long long reading = 0;
    for (int64_t now = gl_now_ns(); !(reading = __atomic_load_n(clock->word, __ATOMIC_ACQUIRE));
         now = gl_now_ns()) {
      if (now > deadline)
        return best;
      unseen = now;
    }
    int64_t seen = gl_now_ns();
    if (seen - unseen < best_gap) {
      best_gap = seen - unseen;
      best = (gl_clock_pair){(int64_t)reading, seen - STORE_NS, GL_MAX(best_gap, SHARP_NS)};
    }
  }
  return best;
}
