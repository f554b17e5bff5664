/* Applies the filters, by clearing lanes from groups' `selected`. Losses and reports always pass:
 * without them, what is shown could be taken for all that happened. */
#ifndef DUMP_SELECTION_H
#define DUMP_SELECTION_H

#include "base/pool.h"
#include "dump/filter/moment.h"
#include "dump/filter/where.h"
#include "record/filter.h"
#include "record/glob.h"

#include <regex.h>

/* Zeroed, it takes everything. */
typedef struct selection {
  gpulog_level level;
  gl_site_list sites;
  gl_glob_list kernels, functions;
  gl_range_list blocks, threads, devices, ranks, launches;
  bool host; /* --device named it */
  moment since, until;
  where condition;
  bool has_expression;
  bool searches_later;                 /* the expression is left to select_messages */
  regex_t expressions[GL_MAX_WORKERS]; /* all the same: glibc locks one while it is in use */
} selection;

/* On failure these append the cause to `problem`. */
bool selection_set_expression(selection *filters, const char *text, gl_buffer *problem);
bool selection_add_devices(selection *filters, const char *text, gl_buffer *problem);
bool selection_add_ranks(selection *filters, const char *text, gl_buffer *problem);

bool function_matches(const gl_glob_list *functions, const gl_site *site);

/* Needs no values, and says whether anything is left. `origin` is the file's first time. */
bool select_groups(const selection *filters, int64_t origin, gl_batch batch);

/* Needs the values. */
void select_records(const selection *filters, unsigned worker, gl_batch batch);
void select_messages(const selection *filters, gl_group *group);

/* Points out each site, function, kernel, argument or mark that the filters name and none of the
 * tables has, and each comparison of a number with a string. A condition that cannot be answered
 * raises the exit status. */
void selection_explain_misses(const selection *filters, const gl_site_table *const *tables,
                              size_t table_count, bool read_all);

#endif
