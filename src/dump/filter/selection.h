/* Applies the filters, by clearing lanes from groups' `selected`. Losses and reports always pass:
 * without them, what is shown could be taken for all that happened. */
#ifndef DUMP_SELECTION_H
#define DUMP_SELECTION_H

#include "base/pool.h"
#include "dump/filter/where.h"
#include "dump/names/element.h"
#include "file/decoder.h"
#include "record/filter.h"
#include "record/glob.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The times that --since and --until take. */
typedef struct moment {
  bool given;
  bool relative; /* to a file's first record, rather than to 1970 */
  int64_t nanoseconds;
} moment;

/* On failure appends what is allowed to `problem`. */
bool moment_parse(const char *text, moment *result, gl_buffer *problem);

/* Nanoseconds since 1970, or `otherwise` if no moment was given. */
int64_t moment_resolve(const moment *when, int64_t origin, int64_t otherwise);

/* --dtype. Triton prints an 8-bit float as an integer, and some releases print any float's bits
 * with hex=True. Such elements become floats as they are read, so every question sees them so. */
typedef struct dtype {
  const struct float_type *type; /* NULL without the option */
  gl_word name;                  /* of the print; NULL text for all that have integers */
} dtype;

/* "TYPE" or "NAME=TYPE". Ends the program if it is neither. */
dtype dtype_parse(const char *text);

/* Whether it changes the site. If so, `format` is the site's. */
bool dtype_means(const dtype *asked, const gl_site_definition *site, element_format *format);

/* Rewrites the groups' sites, and their words in place. */
void dtype_apply(const dtype *asked, gl_catalog *catalog, gl_batch batch);

/* --grep: Perl's regular expressions, and those of grep -E where the two differ. */
enum { GREP_ANY_CASE = 1, GREP_FIXED = 2, GREP_WORDS = 4 };

/* On failure gives NULL, and appends the cause to `problem`. */
pcre2_code *grep_compile(const char *pattern, unsigned flags, gl_buffer *problem);

/* False only if no message of the plan's site can match the pattern, unless letter case is ignored.
 */
bool grep_is_possible(const char *pattern, const gl_plan *plan);

/* Threads share the expression. Each has its own `scratch`, which starts as NULL. */
bool grep_matches(const pcre2_code *expression, pcre2_match_data **scratch, const char *text,
                  size_t size);

/* --launch last and --launch -3. A first pass over the files finds each kernel's last launches.
 * Adds a file's launches to `kernels`, which keeps the last `count` of each. */
void find_last_launches(gl_map *kernels, uint64_t count, const char *path);

/* Deselects the records of other launches, and says whether anything is left. Launches are numbered
 * afresh in each of a file's sessions, which count from 1. */
bool select_last_launches(const gl_map *kernels, uint32_t session, gl_batch batch);

typedef enum place_list { BLOCKS, THREADS, DEVICES, RANKS, LAUNCHES, PLACE_LISTS } place_list;

/* What came nearest to each item of --block, --thread, --device, --rank and --launch.
 * Zeroed, it has seen nothing. */
typedef struct nearest_places {
  struct nearest_place {
    uint64_t closeness; /* 0 if nothing has been seen, and UINT64_MAX for a match */
    uint64_t at[3];     /* as the item counts: a linear number, or coordinates */
  } items[PLACE_LISTS][GL_MAX_RULES];
  bool has_axes[PLACE_LISTS]; /* some grid or block had more than one */
} nearest_places;

/* False once every item has had a match. */
bool nearest_add(nearest_places *seen, const gl_range_list *lists, const gl_group *group);
void nearest_join(nearest_places *into, const nearest_places *other);

/* Points out each item that matched nothing, and each list that may have been meant as
 * coordinates. What was not read may have a match, so the first takes `read_all`. */
void nearest_explain(const nearest_places *seen, const gl_range_list *lists, bool read_all);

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
