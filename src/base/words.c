#include "base/words.h"

#include "base/buffer.h"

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

static int lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool same(gl_word a, gl_word b) {
  size_t at = 0;
  while (a.size == b.size && at < a.size && lower(a.text[at]) == lower(b.text[at]))
    at++;
  return a.size == b.size && at == a.size;
}

bool gl_word_is(gl_word word, const char *name) {
  return same(word, (gl_word){name, strlen(name)});
}

bool gl_word_is_one_of(gl_word word, const char *names) {
  gl_word rest = gl_word_of(names);
  for (bool more = true; more;) {
    gl_word name;
    more = gl_word_split(&rest, ',', &name);
    if (same(word, name))
      return true;
  }
  return false;
}

size_t gl_edit_distance(gl_word a, gl_word b) {
  size_t cost[GL_LONGEST_COMPARED + 1][GL_LONGEST_COMPARED + 1];
  for (size_t i = 0; i <= a.size; i++) {
    for (size_t j = 0; j <= b.size; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      const char *x = &a.text[i - 1];
      const char *y = &b.text[j - 1];
      size_t best = GL_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
      best = GL_MIN(best, cost[i - 1][j - 1] + (lower(*x) != lower(*y)));
      if (i > 1 && j > 1 && lower(*x) == lower(y[-1]) && lower(x[-1]) == lower(*y))
        best = GL_MIN(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a.size][b.size];
}

bool gl_word_split(gl_word *rest, char separator, gl_word *first) {
  const char *end = rest->text + rest->size;
  const char *found = memchr(rest->text, separator, rest->size);
  *first = gl_word_between(rest->text, found ? found : end);
  *rest = gl_word_between(found ? found + 1 : end, end);
  return found != NULL;
}
