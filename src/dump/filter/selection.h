/* Applies the filters, by clearing lanes from groups' `selected`. Losses and reports always pass:
 * without them, what is shown could be taken for all that happened. */
#ifndef DUMP_SELECTION_H
#define DUMP_SELECTION_H

#include "base/pool.h"
#include "dump/filter/dtype.h"
#include "dump/filter/grep.h"
#include "dump/filter/moment.h"
#include "dump/filter/nearest.h"
#include "dump/filter/where.h"
#include "record/glob.h"

enum { KNOWN_CALLS = 32 };

/* What one worker remembers. Zeroed, it is ready. */
typedef struct selector {
  /* Names and globs are slow to match, and a kernel's sites take turns. */
  struct known_call {
    where_binding binding;
    const gl_site *searched; /* of which may_be_found tells whether the expression can match */
    bool matches, may_be_found;
  } calls[KNOWN_CALLS];
  pcre2_match_data *scratch;
  plan_cache plans;
  /* The rest tells why nothing was kept. */
  bool any_seen, any_group_kept, any_record_kept;
  bool all_places_seen;
  int64_t earliest, latest;
  nearest_places places;
  where_outcome outcomes[WHERE_MAX_NODES];
} selector;

/* Zeroed but for its workers, it takes everything. */
typedef struct selection {
  gpulog_level level;
  gl_site_list sites;
  gl_glob_list kernels, functions;
  gl_range_list places[PLACE_LISTS];
  bool host;              /* --device named it */
  uint64_t last_launches; /* how many of each kernel's, or 0 for all */
  dtype retyping;
  moment since, until;
  where condition;
  const char *pattern;
  pcre2_code *expression; /* the pattern's, or NULL */
  bool inverted, any_case;
  bool searches_later; /* the expression is left to select_messages */
  bool picks_tiles;  /* threads, the condition and the expression are left to select_within_tiles */
  selector *workers; /* GL_MAX_WORKERS of them */
} selection;

/* For DEVICES or RANKS. On failure appends the cause to `problem`. */
bool selection_add_numbers(selection *filters, place_list list, const char *text,
                           gl_buffer *problem);

bool function_matches(const gl_glob_list *functions, const gl_site *site);

/* Needs no values, and says whether anything is left. `origin` is the file's first time. */
bool select_groups(const selection *filters, unsigned worker, int64_t origin, gl_batch batch);

/* Needs the values. */
void select_records(const selection *filters, unsigned worker, gl_batch batch);
void select_messages(const selection *filters, gl_group *group);
void select_within_tiles(const selection *filters, gl_batch batch);

/* Points out each site, function, kernel, argument or mark that the filters name and none of the
 * tables has, and each comparison of a number with a string. A condition that cannot be answered
 * raises the exit status. If nothing was kept, says what came nearest. */
void selection_explain_misses(const selection *filters, const gl_site_table *const *tables,
                              size_t table_count, bool read_all);

#endif
