/* Turns a GPU's clock into wall time. */
#ifndef GL_TIMELINE_H
#define GL_TIMELINE_H

#include "base/now.h"

/* The two clocks at one moment. All zero means no reading. */
typedef struct gl_clock_pair {
  int64_t device_ns, wall_ns;
  int64_t blur_ns; /* by how much wall_ns may be late */
} gl_clock_pair;

typedef struct gl_timeline {
  gl_clock_pair earlier, latest;
  int64_t idle_ns; /* when the device was last known to have finished its work */
} gl_timeline;

void gl_timeline_calibrate(gl_timeline *timeline, gl_clock_pair reading);

int64_t gl_wall_time(const gl_timeline *timeline, int64_t device_ns);

#endif
