#include "dump/common/value.h"

void suggestion_consider(suggestion *search, const char *candidate) {
  size_t typed_size = strnlen(search->typed, GL_LONGEST_COMPARED);
  size_t size = strnlen(candidate, GL_LONGEST_COMPARED);
  size_t distance =
      gl_edit_distance((gl_word){search->typed, typed_size}, (gl_word){candidate, size});
  bool near = distance <= 1 + typed_size / 3 || strncmp(search->typed, candidate, typed_size) == 0;
  bool share_a_letter = distance < GL_MAX(typed_size, size);
  if (size && share_a_letter && near && (!search->best || distance < search->distance)) {
    search->best = candidate;
    search->distance = distance;
  }
}
