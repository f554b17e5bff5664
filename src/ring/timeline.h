/* Turns a GPU's clock into wall time, and its grid ids into launch numbers. */
#ifndef GL_TIMELINE_H
#define GL_TIMELINE_H

#include "base/now.h"
#include "record/group.h"

enum { GL_REMEMBERED_LAUNCHES = 4096 };

/* The two clocks at one moment. All zero means no reading. */
typedef struct gl_clock_pair {
  int64_t device_ns, wall_ns;
} gl_clock_pair;

typedef struct gl_timeline {
  gl_clock_pair earlier, latest;
  int64_t idle_ns; /* when the device was last known to have finished its work */
  uint32_t launch_count;
  struct gl_launch {
    uint32_t grid_id, number;
    int64_t last_ns;
  } launches[GL_REMEMBERED_LAUNCHES];
} gl_timeline;

void gl_timeline_calibrate(gl_timeline *timeline, gl_clock_pair reading);

/* Rewrites the time and launch of a group from gl_packet_group. */
void gl_timeline_place(gl_timeline *timeline, gl_group *group);

#endif
