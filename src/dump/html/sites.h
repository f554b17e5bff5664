/* For each site: its arguments' summaries, and its maps of blocks against each mark, the launches
 * and time. */
#ifndef DUMP_HTML_SITES_H
#define DUMP_HTML_SITES_H

#include "dump/html/closeups.h"
#include "dump/html/spans.h"

/* Zeroed, it is empty. */
typedef struct sites {
  atlas sheets;
  closeups near;
  spans launches;
  GL_VECTOR(struct profile *) by_index, list;
  size_t argument_count;
  uint64_t left_out; /* records of sites that the page has no room for */
  int64_t origin;    /* of times; the caller sets it */
} sites;

/* Also measures the group, which is not yet among the recent ones. */
void sites_add(sites *all, recent *kept, const gl_group *group, measured *values);

/* Appends the members sites, leftOut, sheets, closeups and the spans', until `out` has at most
 * `limit` bytes. */
void sites_finish(sites *all, recent *kept, gl_buffer *out, size_t limit);

#endif
