#include "base/words.h"

#include <string.h>

static bool is_space(char byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

gl_word gl_word_between(const char *start, const char *end) {
  while (start < end && is_space(*start))
    start++;
  while (start < end && is_space(end[-1]))
    end--;
  return (gl_word){start, (size_t)(end - start)};
}

gl_word gl_word_of(const char *text) {
  return gl_word_between(text, text + strlen(text));
}

bool gl_word_is(gl_word word, const char *name) {
  if (word.size != strlen(name))
    return false;
  for (size_t i = 0; i < word.size; i++) {
    char byte = word.text[i];
    if ((byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) != name[i])
      return false;
  }
  return true;
}

bool gl_word_split(gl_word *rest, char separator, gl_word *first) {
  const char *end = rest->text + rest->size;
  const char *found = memchr(rest->text, separator, rest->size);
  *first = gl_word_between(rest->text, found ? found : end);
  *rest = gl_word_between(found ? found + 1 : end, end);
  return found != NULL;
}
