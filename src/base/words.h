/* Pieces of what a person typed. Only ASCII has case here, so the locale changes nothing. */
#ifndef GL_WORDS_H
#define GL_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Points into other text, and has no final NUL. */
typedef struct gl_word {
  const char *text;
  size_t size;
} gl_word;

/* These leave out white space at both ends. */
gl_word gl_word_of(const char *text);
gl_word gl_word_between(const char *start, const char *end);

/* Whether `word` is the lower-case `name` in any letter case. */
bool gl_word_is(gl_word word, const char *name);

/* Moves what precedes the first `separator`, or everything, from `rest` to `first`, and says
 * whether there was a separator. */
bool gl_word_split(gl_word *rest, char separator, gl_word *first);

#endif
