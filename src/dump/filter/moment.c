#include "dump/filter/selection.h"

#include "base/quantity.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

static bool set(moment *result, bool relative, long double nanoseconds) {
  if (!(fabsl(nanoseconds) < 0x1p63L - 1))
    return false;
  *result = (moment){.given = true, .relative = relative, .nanoseconds = llroundl(nanoseconds)};
  return true;
}

static bool parse_date(const char *text, moment *result) {
  struct tm fields = {0};
  long double fraction = 0;
  const char *rest = strptime(text, " %Y-%m-%d", &fields);
  if (rest && (toupper((unsigned char)*rest) == 'T' || (*rest == ' ' && isdigit(rest[1] & 127))))
    rest = strptime(rest + 1, "%H:%M", &fields);
  if (rest && *rest == ':')
    rest = strptime(rest + 1, "%S", &fields);
  if (rest && *rest == '.')
    fraction = strtold(rest, (char **)&rest);
  if (!rest || fraction >= 1)
    return false;
  gl_word zone = gl_word_of(rest);
  if (zone.size && !gl_word_is(zone, "z") && !gl_word_is(zone, "utc") &&
      strptime(zone.text, "%z", &fields) != zone.text + zone.size)
    return false;
  long offset = fields.tm_gmtoff;
  int day = fields.tm_mday;
  long double seconds = (long double)(timegm(&fields) - offset);
  return day == fields.tm_mday && set(result, false, seconds * 1e9L + roundl(fraction * 1e9L));
}

static bool parse_amount(const char *text, moment *result) {
  char *rest;
  const long double amount = strtold(text, &rest);
  int64_t duration = 0;
  if (rest == text || !(amount >= 0))
    return false;
  /* No log lasts 30 years, so a bare number that large counts from 1970: in nanoseconds, as the
   * exports have it, or in seconds, as date +%s does. */
  if (!gl_word_of(rest).size && amount >= 1e9L)
    return set(result, false, amount < 1e10L ? amount * 1e9L : amount);
  return gl_parse_duration(text, &duration) && set(result, true, duration);
}

bool moment_parse(const char *text, moment *result, gl_buffer *problem) {
  if (parse_date(text, result) || parse_amount(text, result))
    return true;
  gl_buffer_printf(problem,
                   "'%s' is not a time: give one such as 2026-12-25T17:07:07.5Z, a time_ns, or a "
                   "duration after the first record such as 250ms (ns, us, ms, s, min, h)",
                   text);
  return false;
}

int64_t moment_resolve(const moment *when, int64_t origin, int64_t otherwise) {
  int64_t time;
  if (!when->given)
    return otherwise;
  return __builtin_add_overflow(when->relative ? origin : 0, when->nanoseconds, &time) ? INT64_MAX
                                                                                       : time;
}
