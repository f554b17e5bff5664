/* Which readings of the two clocks a timeline goes by. */
#include "ring/timeline.h"

#include "support/check.h"

#define OFFSET (1700000000 * GL_SECOND)
enum { SHARP = 5000 };

/* The wall clock is OFFSET ahead, and seems `late` further ahead in this reading. */
static gl_clock_pair reading(int64_t device_ns, int64_t late, int64_t blur_ns) {
  return (gl_clock_pair){device_ns, device_ns + OFFSET + late, blur_ns};
}

static int64_t error_between(gl_clock_pair first, gl_clock_pair second) {
  gl_timeline timeline = {0};
  gl_timeline_calibrate(&timeline, first);
  gl_timeline_calibrate(&timeline, second);
  const int64_t middle = (first.device_ns + second.device_ns) / 2;
  return gl_wall_time(&timeline, middle) - middle - OFFSET;
}

static void drift_is_spread_between_sharp_readings(void) {
  CHECK_EQUAL(error_between(reading(0, 0, SHARP), reading(GL_SECOND, 4000, SHARP)), 2000);
}

static void a_blurred_reading_gives_way_to_a_sharp_one_on_either_side(void) {
  const int64_t late = 3 * GL_MILLISECOND;
  CHECK_EQUAL(error_between(reading(0, 0, SHARP), reading(GL_SECOND, late, late)), 0);
  CHECK_EQUAL(error_between(reading(0, late, late), reading(GL_SECOND, 0, SHARP)), 0);
}

static void a_blurred_reading_counts_once_the_drift_may_be_larger(void) {
  const int64_t hour = 3600 * GL_SECOND;
  CHECK_EQUAL(error_between(reading(0, 0, SHARP), reading(hour, 8000000, GL_MILLISECOND)), 4000000);
}

static void a_wall_clock_that_is_set_forward_is_followed(void) {
  gl_timeline timeline = {0};
  gl_timeline_calibrate(&timeline, reading(0, 0, SHARP));
  gl_timeline_calibrate(&timeline, reading(1000, GL_SECOND, SHARP));
  CHECK_EQUAL(gl_wall_time(&timeline, 2000), 2000 + OFFSET + GL_SECOND);
}

TEST_MAIN(TEST(drift_is_spread_between_sharp_readings),
          TEST(a_blurred_reading_gives_way_to_a_sharp_one_on_either_side),
          TEST(a_blurred_reading_counts_once_the_drift_may_be_larger),
          TEST(a_wall_clock_that_is_set_forward_is_followed))
