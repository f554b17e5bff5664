#include "ring/timeline.h"

void gl_timeline_calibrate(gl_timeline *timeline, gl_clock_pair reading) {
  if (reading.wall_ns <= timeline->latest.wall_ns)
    return;
  timeline->earlier = timeline->latest.wall_ns ? timeline->latest : reading;
  timeline->latest = reading;
}

/* The clocks drift by some microseconds a second, which is enough to put a kernel's line on the
 * wrong side of a host line. So the offset is interpolated between two readings. */
static int64_t wall_time(const gl_timeline *timeline, int64_t device_ns) {
  gl_clock_pair from = timeline->earlier;
  gl_clock_pair to = timeline->latest;
  int64_t first = from.wall_ns - from.device_ns;
  int64_t last = to.wall_ns - to.device_ns;
  if (device_ns >= to.device_ns)
    return device_ns + last;
  if (device_ns <= from.device_ns)
    return device_ns + first;
  double part = (double)(device_ns - from.device_ns) / (double)(to.device_ns - from.device_ns);
  return device_ns + first + (int64_t)(part * (double)(last - first));
}

void gl_timeline_place(gl_timeline *timeline, gl_group *group) {
  group->time_ns = wall_time(timeline, group->time_ns);
  struct gl_launch *launch = &timeline->launches[group->launch % GL_REMEMBERED_LAUNCHES];
  /* Each replay of a graph has the same grid ids. One that comes back after the device was idle is
   * a new launch. */
  bool replayed = launch->last_ns <= timeline->idle_ns && group->time_ns > timeline->idle_ns;
  if (!launch->number || launch->grid_id != group->launch || replayed)
    *launch = (struct gl_launch){group->launch, ++timeline->launch_count, 0};
  launch->last_ns = GL_MAX(launch->last_ns, group->time_ns);
  group->launch = launch->number;
}
