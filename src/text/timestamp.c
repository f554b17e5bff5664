/* gmtime_r takes a lock that all threads share and reads the time zone's files, so the calendar is
 * worked out here. */
#include "text/timestamp.h"

#include "base/buffer.h"
#include "text/digits.h"

enum { DAYS_IN_4_YEARS = 1461, DAYS_IN_400_YEARS = 146097, DAYS_FROM_MARCH_1600_TO_1970 = 135080 };

/* Rounds down, so that what is left in `value` is never negative. */
static int64_t take_units(int64_t *value, int64_t unit) {
  int64_t rest = *value % unit;
  int64_t units = *value / unit - (rest < 0);
  *value = rest < 0 ? rest + unit : rest;
  return units;
}

void gl_format_time(char text[GL_TIME_LENGTH + 1], int64_t time_ns) {
  int64_t second = take_units(&time_ns, 1000000000);
  /* In years that start in March, a leap day is the last of its year and of its century. */
  int64_t day = take_units(&second, 86400) + DAYS_FROM_MARCH_1600_TO_1970;
  int64_t centuries = (4 * day + 3) / DAYS_IN_400_YEARS;
  day -= centuries * DAYS_IN_400_YEARS / 4;
  int64_t years = (4 * day + 3) / DAYS_IN_4_YEARS;
  day -= years * DAYS_IN_4_YEARS / 4;
  /* From March on, every five months have 153 days. */
  int64_t months = (5 * day + 2) / 153;
  day -= (153 * months + 2) / 5;
  const struct {
    int64_t value;
    unsigned digits;
    char separator;
  } parts[] = {{1600 + centuries * 100 + years + (months >= 10), 4, '-'},
               {(months + 2) % 12 + 1, 2, '-'},
               {day + 1, 2, 'T'},
               {second / 3600, 2, ':'},
               {second / 60 % 60, 2, ':'},
               {second % 60, 2, '.'},
               {time_ns, 9, 'Z'}};
  char roomy[GL_TIME_LENGTH + GL_SLACK];
  char *to = roomy;
  for (size_t i = 0; i < GL_COUNT(parts); i++) {
    to = gl_put_digits(to, (uint64_t)parts[i].value, parts[i].digits);
    *to++ = parts[i].separator;
  }
  *to = '\0';
  memcpy(text, roomy, GL_TIME_LENGTH + 1);
}
