/* Maps of one launch's grid, and of one block's threads or tile. A page has room for few, so they
 * are made for each site's first nonfinite record, for its first record, and for the log's end.
 * The block of the log's first nonfinite record is kept at every site, as one may show the cause.
 */
#ifndef DUMP_HTML_CLOSEUPS_H
#define DUMP_HTML_CLOSEUPS_H

#include "dump/findings/recent.h"
#include "dump/html/sheet.h"
#include "dump/names/element.h"

typedef struct closeup closeup;

/* What is kept for each site. Zeroed, it has met nothing. */
typedef struct site_closeups {
  closeup *open[12];
  uint32_t opened;
  const gl_site *site; /* null until it is met */
  struct site_closeups *next;
  onset onsets[TROUBLES];
} site_closeups;

/* Zeroed, it is empty. */
typedef struct closeups {
  atlas sheets;
  gl_map by_place;
  site_closeups *sites; /* those that have been met */
  onset onsets[TROUBLES];
  gl_group origins[TROUBLES]; /* the groups of those onsets, without their words */
} closeups;

static inline bool has_bad_onset(const onset onsets[TROUBLES]) {
  return onsets[NOT_A_NUMBER].met || onsets[POSITIVE_INFINITY].met;
}

/* The group is not yet among the recent ones. */
void closeups_add(closeups *all, site_closeups *own, recent *kept, const measured *values);

/* Appends as many as fit in `room` bytes, as items of an array. */
void closeups_finish(closeups *all, recent *kept, gl_buffer *out, size_t room);

#endif
