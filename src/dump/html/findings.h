/* What went wrong: gpulog's reports, losses, errors, and the first NaN or infinity. */
#ifndef DUMP_HTML_FINDINGS_H
#define DUMP_HTML_FINDINGS_H

#include "dump/html/recent.h"
#include "dump/html/tally.h"

/* The first few of a kind as JSON, and a count of all. */
typedef struct excerpt {
  gl_buffer items;
  uint64_t count;
} excerpt;

/* The first record with some trouble, amid its thread's others. */
typedef struct story {
  onset start;
  gl_group first; /* without its words */
  uint32_t lane, argument;
  bool is_nan;
  excerpt records;
  uint64_t before; /* of those records */
  uint64_t count;  /* of all records with the trouble */
} story;

/* Zeroed, it is empty. */
typedef struct findings {
  excerpt failures, warnings, losses, errors;
  excerpt last_records; /* of its rank, before the first failure */
  uint64_t lost, skipped;
  bool uncounted_loss;
  story stories[TROUBLES];
} findings;

/* True if it is a report that says where each warp last logged, as that of a hang does. */
bool findings_add_notice(findings *found, recent *kept, const gl_group *group);

/* The group is not yet among the recent ones. */
void findings_add(findings *found, recent *kept, const measured *values);

/* Appends members, each after a comma, and frees all. */
void findings_finish(findings *found, gl_buffer *out);

#endif
