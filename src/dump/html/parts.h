/* The parts of the page's data. Each takes the log's groups, and then writes itself as JSON.
 * Zeroed, each is empty. */
#ifndef DUMP_HTML_PARTS_H
#define DUMP_HTML_PARTS_H

#include "dump/findings/recent.h"
#include "dump/findings/tally.h"
#include "dump/findings/tensors.h"
#include "dump/html/sheet.h"
#include "dump/names/element.h"

enum { LIST_FIRST, LIST_ERRORS, LIST_WARNINGS, LIST_BAD, LISTS };

/* The records that the page lists. A short log has all of them there. A long one has its first and
 * its last, and its first errors, warnings and records with a NaN or an inf. */
typedef struct listing {
  gl_buffer rows[LISTS]; /* as JSON, each after a comma */
  uint64_t count;
} listing;

void listing_add(listing *all, const measured *values);

/* Appends the member listed, with rows of [number, level, place, message]. A record
 * may be there twice. */
void listing_finish(listing *all, recent *kept, gl_buffer *out);

/* The page's map of tensors against steps. A row is a site and a name, for all ranks. When the
 * columns run out, neighbours are joined. */
typedef struct magnitudes {
  gl_map rows;
  tensor_step first; /* of column 0, which also takes any earlier step */
  uint32_t shift;    /* a column has 2 to this power of steps */
  bool is_cut;       /* some names have no row */
} magnitudes;

/* Takes any group. */
void magnitudes_add(magnitudes *map, const gl_group *group, tensor_step step);

/* Appends the member tensors, in at most 1.3 MB. A row is [name, site, name as a
 * shell's word, cells]. A cell is the largest rms, "nan", "inf" or null. */
void magnitudes_finish(magnitudes *map, gl_buffer *out);

/* Where each warp of each GPU's latest launches last logged. Unlike the tables of --last, these are
 * dense and never cleared, because every log pays for them and few end in a hang. */
typedef struct warps {
  gl_map gpus; /* by rank and device */
  struct gpu *latest;
  size_t bytes;
} warps;

void warps_add(warps *all, const gl_group *group);

/* Keeps a rank's launches as they are, since its program may go on after a timeout. */
void warps_freeze(warps *all, int32_t rank);

/* Appends items of an array, in about `room` bytes. */
void warps_write(warps *all, recent *kept, gl_buffer *out, size_t room);

typedef struct closeup closeup;

/* What is kept for each site. Zeroed, it has met nothing. */
typedef struct site_closeups {
  closeup *open[12];
  uint32_t opened;
  const gl_site *site; /* null until it is met */
  struct site_closeups *next;
  onset onsets[TROUBLES];
} site_closeups;

/* Maps of one launch's grid, and of one block's threads or tile. A page has room for few, so they
 * are made for each site's first nonfinite record, for its first record, and for the log's end.
 * The block of the log's first nonfinite record is kept at every site, as one may show the cause.
 */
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

/* Each launch's spans. A site's sheet of spans joins neighbouring launches once it is full, so the
 * launches' own figures are kept here, and the longest of the recent ones get sheets of their own.
 */
typedef struct spans {
  gl_map launches;
  struct span_launch *latest;
  atlas details;
  bool overflowed; /* some launches are in no figure */
} spans;

bool is_gpu_span(const gl_group *group);

/* Adds a span's start and end, as times after `origin`, to its duration as tallies 1 and 2. */
void spans_add(spans *all, int64_t origin, measured *values);

/* Takes values that spans_add has completed. */
sheet *span_sheet_create(atlas *owner);
void span_sheet_add(sheet *map, const measured *values);

/* Appends members, each after a comma, in about `room` bytes. */
void spans_finish(spans *all, int64_t origin, recent *kept, gl_buffer *out, size_t room);

/* For each site: its arguments' summaries, and its maps of blocks against each mark, the launches
 * and time. */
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
