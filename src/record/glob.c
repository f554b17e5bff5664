#include "record/glob.h"

#include "base/words.h"

#include <fnmatch.h>

static int nesting(char letter) {
  return (letter == '<' || letter == '(' || letter == '[') -
         (letter == '>' || letter == ')' || letter == ']');
}

bool gl_parse_globs(const char *text, gl_glob_list *list, gl_buffer *problem) {
  if (gl_word_is(gl_word_of(text), "all"))
    return true;
  if (strlen(text) >= sizeof list->text - list->size) {
    gl_buffer_printf(problem, "the names take more than %zu bytes; let * stand for a part",
                     sizeof list->text - 1);
    return false;
  }
  int depth = 0;
  for (size_t i = 0, size = list->size; i <= strlen(text); i++) {
    depth += nesting(text[i]);
    if (text[i] && (text[i] != ',' || depth > 0)) {
      if (!strchr(" \t\r\n", text[i]))
        list->text[size++] = text[i];
    } else if (size > list->size) {
      list->text[size++] = '\0';
      list->size = size;
    }
  }
  return true;
}

static bool part_matches(const gl_glob_list *list, const char *start, const char *end) {
  char part[2 * sizeof list->text];
  size_t size = 0;
  for (; start < end && size < sizeof part - 1; start++)
    if (*start != ' ')
      part[size++] = *start;
  part[size] = '\0';
  for (size_t i = 0; size && i < list->size; i += strlen(list->text + i) + 1) {
    const char *glob = list->text + i;
    /* A pasted signature has a result and parameters, which a kernel's name lacks. */
    const char *pasted = glob + (strncmp(glob, "void", 4) == 0 ? 4 : 0);
    if (fnmatch(glob, part, FNM_CASEFOLD) == 0 ||
        (strncasecmp(pasted, part, size) == 0 && pasted[size] == '('))
      return true;
  }
  return false;
}

bool gl_globs_match(const gl_glob_list *list, const char *name) {
  if (!list->size)
    return true;
  /* In "void ns::f<int>(int)", a part starts at void, ns or f, and ends before <, ( or the NUL. */
  const char *starts[3] = {name, name, name};
  const char *ends[3] = {name, name, name + strlen(name)};
  int depth = 0;
  for (const char *at = name; *at; depth += nesting(*at++)) {
    if (depth)
      continue;
    if (*at == ' ' || *at == ':')
      starts[2] = at + 1;
    if (*at == ' ')
      starts[1] = at + 1;
    if (*at == '<' || *at == '(')
      ends[*at == '('] = at;
  }
  for (size_t i = 0; i < 9; i++)
    if (part_matches(list, starts[i / 3], ends[i % 3]))
      return true;
  return false;
}
