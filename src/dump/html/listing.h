/* The records that the page lists. A short log has all of them there. A long one has its first and
 * its last, and its first errors, warnings and records with a NaN or an inf. */
#ifndef DUMP_HTML_LISTING_H
#define DUMP_HTML_LISTING_H

#include "dump/findings/recent.h"
#include "dump/findings/tally.h"

enum { LIST_FIRST, LIST_ERRORS, LIST_WARNINGS, LIST_BAD, LISTS };

/* Zeroed, it is empty. */
typedef struct listing {
  gl_buffer rows[LISTS]; /* as JSON, each after a comma */
  uint64_t count;
} listing;

void listing_add(listing *all, const measured *values);

/* Appends the member listed, with rows of [number, level, place, message]. A record
 * may be there twice. */
void listing_finish(listing *all, recent *kept, gl_buffer *out);

#endif
