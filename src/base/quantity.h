/* Numbers as people type them. Spaces and letter case do not matter, and nor does the locale. */
#ifndef GL_QUANTITY_H
#define GL_QUANTITY_H

#include "base/words.h"

#include <stdint.h>

/* Digits alone, up to `most`. */
bool gl_parse_count(gl_word word, long most, long *count);

/* "4096", "64M", "64 MiB", "1.5gb". Every unit is a power of 1,024. */
bool gl_parse_size(const char *text, double *bytes);

/* "100ms", "2 min"; seconds if there is no unit; 0 for "off" and "none". */
bool gl_parse_duration(const char *text, int64_t *nanoseconds);

/* "off", "none", "no", "false" or "0". */
bool gl_means_off(gl_word word);

#endif
