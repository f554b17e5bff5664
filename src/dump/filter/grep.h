/* --grep: Perl's regular expressions, and those of grep -E where the two differ. */
#ifndef DUMP_GREP_H
#define DUMP_GREP_H

#include "text/plan.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { GREP_ANY_CASE = 1, GREP_FIXED = 2, GREP_WORDS = 4 };

/* On failure gives NULL, and appends the cause to `problem`. */
pcre2_code *grep_compile(const char *pattern, unsigned flags, gl_buffer *problem);

/* False only if no message of the plan's site can match the pattern, unless letter case is ignored.
 */
bool grep_is_possible(const char *pattern, const gl_plan *plan);

/* Threads share the expression. Each has its own `scratch`, which starts as NULL. */
bool grep_matches(const pcre2_code *expression, pcre2_match_data **scratch, const char *text,
                  size_t size);

#endif
