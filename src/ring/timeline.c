#include "ring/timeline.h"

void gl_timeline_calibrate(gl_timeline *timeline, gl_clock_pair reading) {
  if (reading.wall_ns <= timeline->latest.wall_ns)
    return;
  timeline->earlier = timeline->latest.wall_ns ? timeline->latest : reading;
  timeline->latest = reading;
}

/* The clocks drift by some microseconds a second, which is enough to put a kernel's line on the
 * wrong side of a host line. So the offset is interpolated between two readings. */
int64_t gl_wall_time(const gl_timeline *timeline, int64_t device_ns) {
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
