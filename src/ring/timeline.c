#include "ring/timeline.h"

#include <stdbool.h>
#include <stdlib.h>

/* A thread that loses its core during a reading may be milliseconds out. The other reading is then
 * the better guide, even with 10 microseconds of drift for each second between them. */
static bool outweighs(gl_clock_pair sharp, gl_clock_pair other) {
  return other.blur_ns > 2 * sharp.blur_ns + llabs(other.wall_ns - sharp.wall_ns) / 100000;
}

void gl_timeline_calibrate(gl_timeline *timeline, gl_clock_pair reading) {
  const gl_clock_pair last = timeline->latest;
  if (reading.wall_ns <= last.wall_ns || (last.wall_ns && outweighs(last, reading)))
    return;
  timeline->earlier = last.wall_ns && !outweighs(reading, last) ? last : reading;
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
