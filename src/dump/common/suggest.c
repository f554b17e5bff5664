#include "dump/common/suggest.h"

#include "base/buffer.h"

#include <ctype.h>

enum { LONGEST = 64 };

/* Insertions, deletions, replacements and swaps of neighbours, with letter case ignored. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t cost[LONGEST + 1][LONGEST + 1];
  for (size_t i = 0; i <= a_size; i++) {
    for (size_t j = 0; j <= b_size; j++) {
      if (!i || !j) {
        cost[i][j] = i + j;
        continue;
      }
      bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
      size_t best = GL_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
      best = GL_MIN(best, cost[i - 1][j - 1] + !same);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = GL_MIN(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a_size][b_size];
}

void suggestion_consider(suggestion *search, const char *candidate) {
  size_t typed_size = strnlen(search->typed, LONGEST);
  size_t size = strnlen(candidate, LONGEST);
  size_t distance = edit_distance(search->typed, typed_size, candidate, size);
  bool near = distance <= 1 + typed_size / 3 || strncmp(search->typed, candidate, typed_size) == 0;
  bool share_a_letter = distance < GL_MAX(typed_size, size);
  if (size && share_a_letter && near && (!search->best || distance < search->distance)) {
    search->best = candidate;
    search->distance = distance;
  }
}
