#include "ring/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static char *past_literal(char *at) {
  char quote = *at++;
  for (; *at && *at != quote; at++)
    at += *at == '\\' && at[1];
  return at + (*at != '\0');
}

/* The comma or NUL that ends the piece. With `templates`, a '<' that touches a name opens a
 * bracket. */
static char *end_of_piece(char *start, bool templates) {
  int depth = 0;
  int angles = 0;
  char *at = start;
  while (*at && (*at != ',' || depth || angles)) {
    bool after_word = at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
    /* An apostrophe inside a word separates digits. */
    if (*at == '"' || (*at == '\'' && !after_word)) {
      at = past_literal(at);
      continue;
    }
    depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    if (templates && !depth && *at == '<' && after_word && !strchr("<=", at[1]) && strchr(at, '>'))
      angles++;
    else if (angles && !depth && *at == '>' && at[-1] != '-')
      angles--;
    at++;
  }
  return at;
}

static uint32_t count_pieces(char *source, bool templates) {
  uint32_t count = 1;
  for (char *end = end_of_piece(source, templates); *end; end = end_of_piece(end + 1, templates))
    count++;
  return count;
}

/* "gpulog_array(row, 4)" is called "row". */
static char *without_wrapper(char *name) {
  static const char wrapper[] = "gpulog_array(";
  if (strncmp(name, wrapper, strlen(wrapper)) != 0)
    return name;
  char *inner = name + strlen(wrapper);
  char *end = end_of_piece(inner, true);
  if (*end != ',')
    return name;
  while (end > inner && end[-1] == ' ')
    end--;
  *end = '\0';
  return inner + strspn(inner, " ");
}

void gl_split_names(char *source, uint32_t skip, const char **names, uint32_t count) {
  /* Only the compiler knows a template from a comparison, but the count tells which it saw. */
  bool templates = count_pieces(source, false) != skip + count;
  if (count_pieces(source, templates) != skip + count)
    return;
  for (uint32_t i = 0; i < skip + count; i++) {
    char *start = source + strspn(source, " ");
    char *end = end_of_piece(start, templates);
    source = end + 1;
    while (end > start && end[-1] == ' ')
      end--;
    *end = '\0';
    if (i >= skip)
      names[i - skip] = without_wrapper(start);
  }
}
