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

/* These ignore letter case. `names` has commas between them. */
bool gl_word_is(gl_word word, const char *name);
bool gl_word_is_one_of(gl_word word, const char *names);

/* Counts insertions, deletions, replacements and swaps of neighbours. */
enum { GL_LONGEST_COMPARED = 64 };
size_t gl_edit_distance(gl_word a, gl_word b);

/* Moves what precedes the first `separator`, or everything, from `rest` to `first`, and says
 * whether there was a separator. */
bool gl_word_split(gl_word *rest, char separator, gl_word *first);

#endif
