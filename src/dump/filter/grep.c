#include "dump/filter/selection.h"

#include <ctype.h>

/* Returns what follows the set that starts at `at`. In grep a backslash within a set stands for
 * itself, and in Perl it starts an escape, so here it is taken in whichever way makes sense. */
static const char *translate_set(gl_buffer *out, const char *at) {
  const bool negated = at[1] == '^';
  /* Or the newline that ends a printf would pass for "anything else". */
  append_text(out, negated ? "(?:(?!\\n)[^" : "(?:[");
  const char *first = at + 1 + negated;
  for (at = first; *at && (*at != ']' || at == first);) {
    const char *class_end = strncmp(at, "[:", 2) == 0 ? strstr(at + 2, ":]") : NULL;
    size_t size = class_end ? (size_t)(class_end + 2 - at) : 1;
    if (*at == '\\' && at[1]) {
      const bool closes = at[1] == ']' && at[2 + strcspn(at + 2, "[]")] != ']';
      if (closes || (!isalnum((unsigned char)at[1]) && !strchr("[]\\^-", at[1])))
        append_text(out, "\\");
      else
        size = 2;
    }
    gl_buffer_append(out, at, size);
    at += size;
  }
  append_text(out, *at ? "])" : "");
  return at + (*at != '\0');
}

/* Respells what only grep -E understands. */
static void translate(gl_buffer *out, const char *at) {
  static const char *const spellings[][2] = {
      {"\\<", "\\b(?=\\w)"}, {"\\>", "\\b(?<=\\w)"}, {"\\`", "\\A"}, {"\\'", "\\z"}, {"{,", "{0,"}};
  for (int depth = 0; *at;) {
    size_t i = 0;
    while (i < GL_COUNT(spellings) && strncmp(at, spellings[i][0], 2) != 0)
      i++;
    if (i < GL_COUNT(spellings)) {
      append_text(out, spellings[i][1]);
      at += 2;
    } else if (*at == '[') {
      at = translate_set(out, at);
    } else {
      const char *quoted_end = strncmp(at, "\\Q", 2) == 0 ? strstr(at, "\\E") : NULL;
      const size_t size = quoted_end ? (size_t)(quoted_end - at) : *at == '\\' && at[1] ? 2 : 1;
      append_text(out, *at == ')' && !depth ? "\\" : "");
      depth += (*at == '(') - (*at == ')' && depth);
      gl_buffer_append(out, at, size);
      at += size;
    }
  }
}

pcre2_code *grep_compile(const char *pattern, unsigned flags, gl_buffer *problem) {
  SCOPED gl_buffer text = {0};
  append_text(&text, flags & GREP_WORDS ? "(?<!\\w)(?:" : "");
  if (flags & GREP_FIXED)
    for (const char *at = pattern; *at; at++)
      gl_buffer_printf(&text, "\\x%02x", (unsigned char)*at);
  else
    translate(&text, pattern);
  append_text(&text, flags & GREP_WORDS ? ")(?!\\w)" : "");
  int error;
  size_t offset;
  const uint32_t options =
      PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX | (flags & GREP_ANY_CASE ? PCRE2_CASELESS : 0);
  pcre2_code *expression =
      pcre2_compile((PCRE2_SPTR)must_hold(&text), text.size, options, &error, &offset, NULL);
  if (expression) {
    pcre2_jit_compile(expression, PCRE2_JIT_COMPLETE);
    return expression;
  }
  PCRE2_UCHAR cause[128];
  pcre2_get_error_message(error, cause, sizeof cause);
  gl_buffer_printf(problem, "'%s' is not a regular expression: %s; -F takes it as plain text",
                   pattern, (char *)cause);
  return NULL;
}

/* Every match starts with the pattern's leading plain text. Those runs of it that no conversion can
 * write must come from the format. */
bool grep_is_possible(const char *pattern, const gl_plan *plan) {
  /* Ever wider sets of conversions, and the bytes that they can write. Text can be anything. */
  static const char *const letters[] = {"diuo", "diuoeEfFgG", "diuoeEfFgGxXpaA"};
  static const char *const values[] = {" +-0123456789", " +-0123456789.aefinAEFIN",
                                       " +-0123456789.abcdefilnpxABCDEFINPX()", NULL};
  size_t widest = plan->usable && !strchr(pattern, '|') ? 0 : 3;
  for (const gl_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
    while (widest < 3 && !strchr(letters[widest], step->conversion.letter))
      widest++;
  const char *at = pattern + (*pattern == '^');
  const size_t plain = strcspn(at, "\\^$.[()?*+{");
  const size_t end = plain - (plain && at[plain]); /* a ? or * may apply to the last byte */
  for (size_t run = 0; values[widest] && run < end; run += strcspn(at + run, values[widest]) + 1)
    if (!memmem(plan->text, plan->text_size, at + run,
                GL_MIN(strcspn(at + run, values[widest]), end - run)))
      return false;
  return true;
}

bool grep_matches(const pcre2_code *expression, pcre2_match_data **scratch, const char *text,
                  size_t size) {
  if (!*scratch)
    *scratch = must_have(pcre2_match_data_create(1, NULL));
  int result = pcre2_jit_match(expression, (PCRE2_SPTR)text, size, 0, 0, *scratch, NULL);
  if (result == PCRE2_ERROR_JIT_BADOPTION) /* there is no machine code for it */
    result = pcre2_match(expression, (PCRE2_SPTR)text, size, 0, 0, *scratch, NULL);
  /* Backtracking gives up on patterns such as (a*)*b, which grep answers. */
  if (result < PCRE2_ERROR_NOMATCH) {
    int workspace[4096];
    result = pcre2_dfa_match(expression, (PCRE2_SPTR)text, size, 0, PCRE2_DFA_SHORTEST, *scratch,
                             NULL, workspace, GL_COUNT(workspace));
  }
  if (result < PCRE2_ERROR_NOMATCH)
    console_fail("--grep: the expression is too costly for a message of %zu bytes", size);
  return result >= 0;
}
