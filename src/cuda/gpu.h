/* One attached device and its ring. Any thread may make these calls, but the caller serializes
 * open, share, revive and close. */
#ifndef GL_GPU_H
#define GL_GPU_H

#include "cuda/device.h"
#include "ring/ring.h"

typedef struct gl_gpu gl_gpu;

/* `borrowed` is gl_device_open's. With `rescued`, the store goes to host memory if no other process
 * could read it on the device; the ring's shape then shows that. Returns 0, an error, or minus an
 * errno if the host's share of the ring cannot be had. Close it in any case. */
int gl_gpu_open(gl_gpu **made, gl_shape shape, CUcontext borrowed, bool rescued,
                gl_site_table *sites);
/* Call it once. It loads a kernel, which waits for those that run. Until the ring has the
 * `reading`, its records have the GPU's own time. Returns 0 or an error. */
int gl_gpu_start_clock(gl_gpu *gpu, gl_clock_pair *reading);
void gl_gpu_close(gl_gpu *gpu);

/* Another process, which can hold a ring and read it when this one cannot. */
typedef struct gl_second_reader {
  bool (*add)(void *context, const gl_ring *ring, int descriptor, size_t size);
  int (*read)(void *context, int ordinal, uint64_t offset, void *out, size_t size);
  void *context;
} gl_second_reader;

/* Call it once, after open. */
void gl_gpu_share(gl_gpu *gpu, gl_second_reader reader);

/* After cudaDeviceReset. The ring is as it was, but no code is bound. A failure finishes it. */
int gl_gpu_revive(gl_gpu *gpu);

gl_ring *gl_gpu_ring(gl_gpu *gpu);
const gl_device *gl_gpu_device(const gl_gpu *gpu);
/* For use outside a round. It ignores the drift since the GPU was opened. */
int64_t gl_gpu_rough_wall_time(const gl_gpu *gpu, int64_t device_ns);
/* Whether the driver ends a kernel that runs for some seconds, as beside a display. */
bool gl_gpu_has_watchdog(const gl_gpu *gpu);
/* Where kernels find the ring; with no filters. */
gl_binding gl_gpu_binding(const gl_gpu *gpu);
/* Undoes cuPrintfRestrict. */
void gl_gpu_lift_restriction(const gl_gpu *gpu);

typedef struct gl_gpu_state {
  int fault;     /* the fatal error that a read has met: no writer is alive */
  int unread;    /* why the last round could not read all, or 0 */
  bool finished; /* nothing more can come from it in this process */
  bool shared;   /* the second reader has its device memory */
} gl_gpu_state;

gl_gpu_state gl_gpu_state_of(const gl_gpu *gpu);

/* A round begins with a snapshot, which after a fault is settled. It has a reading of the clock if
 * the last is older than `clock_age_ns`. If the device is `hung`, no call is made that it can
 * block, provided that the ring is shared. */
void gl_gpu_begin_round(gl_gpu *gpu, gl_snapshot *snapshot, int64_t clock_age_ns, bool hung);
/* Tells kernels of the space that has been freed. Returns whether this round has finished it. */
bool gl_gpu_end_round(gl_gpu *gpu, const gl_snapshot *snapshot, bool hung);

/* The bell saves a drain the snapshot of an empty ring; docs/ring.md says when it can be trusted. A
 * drain silences it before it synchronizes, and may trust it if the snapshot afterwards was empty.
 */
typedef struct gl_silence {
  uint64_t number; /* 0 if the bell was left alone */
  uint64_t head;
} gl_silence;

gl_silence gl_gpu_silence(gl_gpu *gpu);
void gl_gpu_trust_bell(gl_gpu *gpu, gl_silence silence, const gl_snapshot *snapshot);
bool gl_gpu_is_quiet(gl_gpu *gpu);

/* After the last round: whether a kernel has logged since gl_gpu_listen. Neither calls CUDA. */
void gl_gpu_listen(gl_gpu *gpu);
bool gl_gpu_has_logged(gl_gpu *gpu);

#endif
