/* The command line. */
#ifndef DUMP_OPTIONS_H
#define DUMP_OPTIONS_H

#include "dump/filter/selection.h"
#include "dump/options/table.h"
#include "text/text.h"

#define NO_LIMIT UINT64_MAX

typedef struct options {
  option mode; /* from OPTION_FINDINGS to OPTION_RECOVER; or 0, to print the records */
  enum {
    FORMAT_TEXT,
    FORMAT_JSONL,
    FORMAT_CSV,
    FORMAT_TRACE,
    FORMAT_HTML,
    FORMAT_NPY,
    FORMAT_PYTHON
  } format;
  enum { SORT_NONE, SORT_TIME, SORT_THREAD } sort;
  selection filters;
  gl_buffer
      filter_words; /* each one's name, and its value as a shell's word or nothing, with NULs */
  gl_text_style style;
  bool collapse, follow, join, pages;
  bool neighbours; /* --before or --after was given */
  uint64_t head, tail, before, after;
  size_t sort_memory;
  double relative_tolerance, absolute_tolerance;
  const char *recover_path;
  const char *tensor;
  gl_word by; /* empty without --by */
  char **paths;
  size_t path_count;
} options;

static inline bool has_limit(const options *settings) {
  return settings->head != NO_LIMIT || settings->tail != NO_LIMIT;
}

/* `settings` is zeroed. Wrong usage, --help and --version end the program. */
void options_parse(options *settings, char **words);

#endif
