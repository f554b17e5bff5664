/* Gathers what went wrong: gpulog's reports, errors, warnings, NaNs, infinities and losses. */
#ifndef DUMP_FINDINGS_H
#define DUMP_FINDINGS_H

#include "dump/findings/recent.h"
#include "dump/findings/tally.h"
#include "dump/findings/tensors.h"

enum { MOST_EXAMPLES = 8 };

/* The first few records of a kind, each as a group of its own, and a count of all. */
typedef struct examples {
  store first;
  uint64_t count;
} examples;

/* The first record with some trouble, amid its thread's others. */
typedef struct story {
  onset start;
  gl_group first;    /* with that record alone selected, and without its words */
  uint32_t argument; /* counted from the site's first_value */
  bool is_negative, follows_a_nan;
  store records;
  uint64_t before; /* of those records */
  uint64_t count;  /* of all values with the trouble */
} story;

typedef struct watched_value {
  tally all;
  bool is_no_mask; /* its -inf is taken for an overflow */
} watched_value;

typedef struct watched_site {
  gl_group first; /* without its words */
  uint32_t first_value;
  uint64_t records;
  watched_value values[];
} watched_site;

/* Zeroed, it is empty. */
typedef struct findings {
  recent kept;
  GL_VECTOR(watched_site *) sites; /* by their indices */
  uint64_t records, lost, skipped;
  bool uncounted_loss, several_ranks;
  bool hang;                           /* a report says where each warp last logged */
  examples failures, cautions, losses; /* gpulog's own notices */
  examples last_records;               /* of its rank before the first failure, the latest first */
  examples errors, warnings;           /* each site's first record; the counts are of sites */
  examples negatives;                  /* the first -inf of each value that may be a mask */
  uint32_t negative_arguments[MOST_EXAMPLES];
  story nan, overflow;
  tensor_findings tensors;
} findings;

/* True if it is a report of a hang. */
bool findings_add_notice(findings *found, const gl_group *group);

/* A group's values are added without its repeats of a tile's elements. Then all its records are
 * remembered, since they tell what their threads did. */
void findings_add(findings *found, const measured *values);
void findings_remember(findings *found, const gl_group *group, uint32_t repeats);

#endif
