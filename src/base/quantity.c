#include "base/quantity.h"

#include "base/buffer.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

typedef struct unit {
  const char *names;
  double factor;
} unit;

bool gl_means_off(gl_word word) {
  return gl_word_is_one_of(word, "off,none,no,false,0");
}

bool gl_parse_count(gl_word word, long most, long *count) {
  if (!word.size || word.size > 18 || strspn(word.text, "0123456789") < word.size)
    return false;
  *count = strtol(word.text, NULL, 10);
  return *count <= most;
}

static bool parse_with_unit(const char *text, const unit *units, size_t count, double *value) {
  text = gl_word_of(text).text;
  char *end = NULL;
  locale_t plain = newlocale(LC_NUMERIC_MASK, "C", 0);
  double number = strtod_l(text, &end, plain);
  freelocale(plain);
  if (end == text || text + strspn(text, "0123456789.eE+-") < end || number < 0 || isinf(number))
    return false;
  for (size_t i = 0; i < count; i++) {
    if (gl_word_is_one_of(gl_word_of(end), units[i].names)) {
      *value = number * units[i].factor;
      return true;
    }
  }
  return false;
}

bool gl_parse_size(const char *text, double *bytes) {
  static const unit units[] = {{",b,bytes", 1},
                               {"k,kb,ki,kib", 0x1p10},
                               {"m,mb,mi,mib", 0x1p20},
                               {"g,gb,gi,gib", 0x1p30},
                               {"t,tb,ti,tib", 0x1p40}};
  /* To some people 64.000 is in thousands. */
  const char *dot = strchr(text, '.');
  const bool ambiguous = dot && strspn(dot + 1, "0123456789") == 3 && !gl_word_of(dot + 4).size;
  return !ambiguous && parse_with_unit(text, units, GL_COUNT(units), bytes);
}

bool gl_parse_duration(const char *text, int64_t *nanoseconds) {
  static const unit units[] = {{"ns", 1},
                               {"us,\xc2\xb5s", 1e3},
                               {"ms,msec", 1e6},
                               {",s,sec,secs,second,seconds", 1e9},
                               {"m,min,mins,minute,minutes", 60e9},
                               {"h,hour,hours", 3600e9}};
  double value = 0;
  if (!gl_means_off(gl_word_of(text)) && !parse_with_unit(text, units, GL_COUNT(units), &value))
    return false;
  /* Thirty years are as good as for ever, and leave room to add. Nothing is rounded to off. */
  *nanoseconds = GL_MAX(llround(GL_MIN(value, 1e18)), value > 0);
  return true;
}
