/* A group is the records that the lanes of one warp logged together at one site; a batch is a run
 * of groups. Rings and log files both yield batches, and every sink takes them.
 *
 * A group of n records holds site->columns columns of n words, then its tail. A 32-bit number takes
 * one column and a 64-bit number two, low half first. A string, vector or array takes one column of
 * extents and keeps its contents in the tail: record by record, and within a record argument by
 * argument. A string there ends with one to four NULs, which fill its last word. */
#ifndef GL_GROUP_H
#define GL_GROUP_H

#include "base/buffer.h"
#include "record/site.h"

#include <gpulog/detail/layout.h>

/* What a batch may hold. A producer closes a batch before it passes any of these. */
enum {
  GL_BATCH_RECORDS = 1 << 15,
  GL_BATCH_GROUPS = 1 << 13,
  GL_BATCH_WORDS = 1 << 18,
  GL_BATCH_SITES_TEXT = 1 << 23 /* bytes in the strings of its distinct sites */
};

typedef struct gl_group {
  const gl_site *site;
  const uint32_t *words; /* belong to the producer of the batch */
  uint32_t word_count;
  uint32_t lanes;    /* a bit for each record; never 0 */
  uint32_t selected; /* the lanes that filters have left; producers set it to `lanes` */
  uint32_t launch;
  int64_t time_ns;
  int32_t rank;
  int32_t device;
  /* A host group has one record, in lane 0, and its thread's number in block[0]. Its launch, sm
   * and warp are 0 and its sizes 1. */
  uint32_t block[3];
  uint32_t grid_size[3];
  uint16_t block_size[3]; /* none is 0 */
  uint16_t sm;
  uint16_t warp;
  const gl_labels *labels;         /* NULL if there are none; they last as long as the site */
  int64_t marks[GPULOG_MAX_MARKS]; /* the values for the labels' names; the rest are 0 */
} gl_group;

typedef struct gl_batch {
  gl_group *groups;
  size_t count;
} gl_batch;

static inline bool gl_has_print(gl_batch batch) {
  while (batch.count && batch.groups[batch.count - 1].site->is.kind != GPULOG_KIND_PRINT)
    batch.count--;
  return batch.count;
}

/* Without a flag for newer processors, __builtin_popcount is a call into a library. */
static inline uint32_t gl_count_lanes(uint32_t lanes) {
  lanes -= lanes >> 1 & 0x55555555U;
  lanes = (lanes & 0x33333333U) + (lanes >> 2 & 0x33333333U);
  return ((lanes + (lanes >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24;
}

static inline uint64_t gl_linear_block(const gl_group *group) {
  return ((uint64_t)group->block[2] * group->grid_size[1] + group->block[1]) * group->grid_size[0] +
         group->block[0];
}

static inline uint32_t gl_linear_thread(const gl_group *group, uint32_t lane) {
  return group->device == GPULOG_HOST ? group->block[0] : group->warp * 32U + lane;
}

static inline void gl_thread_coordinates(const gl_group *group, uint32_t lane, uint32_t place[3]) {
  uint32_t thread = gl_linear_thread(group, lane);
  const uint16_t *size = group->block_size;
  /* Most threads are in their block's first row, and need no division. */
  bool first_row = group->device == GPULOG_HOST || thread < size[0];
  uint32_t row = first_row ? 0 : thread / size[0];
  place[0] = thread - row * size[0];
  place[1] = first_row ? 0 : row % size[1];
  place[2] = first_row ? 0 : row / size[1] % size[2];
}

static inline const char *gl_kernel_of(const gl_group *group) {
  return group->labels ? group->labels->kernel : "";
}

static inline uint32_t gl_mark_count(const gl_group *group) {
  return group->labels ? group->labels->mark_count : 0;
}

static inline bool gl_same_labels(const gl_group *a, const gl_group *b) {
  return a->labels == b->labels && (!a->labels || memcmp(a->marks, b->marks, sizeof a->marks) == 0);
}

/* A warp may keep its spans, and write them after a record that it logged later. */
static inline bool gl_is_late_span(const gl_group *group, int64_t latest_ns) {
  return group->site->is.kind == GPULOG_KIND_SPAN && group->time_ns < latest_ns;
}

/* The words that an argument with this type code and extent takes in the tail. */
static inline uint32_t gl_tail_words(uint8_t code, uint32_t extent) {
  uint32_t length = extent & GL_EXTENT_LENGTH;
  return code == GPULOG_TYPE_STRING ? length / 4 + 1
                                    : length * gl_scalar_words(gl_type_scalar(code));
}

/* How many of the group's `word_count` words its records take, or -1 if they do not fit there or
 * an extent or string is malformed. Everything below needs a group that has passed. */
int64_t gl_group_measure(const gl_group *group);

/* Walks a group's selected records: for (gl_cursor c = gl_cursor_at(g); gl_cursor_next(&c, a);) */
typedef struct gl_cursor {
  const gl_group *group;
  const uint32_t *tail;
  uint32_t remaining; /* lanes not yet visited */
  uint32_t row;       /* of the next record */
  uint32_t lane;      /* of the record that gl_cursor_next last gave */
} gl_cursor;

gl_cursor gl_cursor_at(const gl_group *group);

/* Fills one argument for each of the site's. They point into the group. With NULL it only moves
 * on, which loses its place in the tail. */
bool gl_cursor_next(gl_cursor *cursor, gpulog_argument *arguments);

/* The public form of one record, with no message yet. */
gpulog_record gl_group_record(const gl_group *group, uint32_t lane,
                              const gpulog_argument *arguments);

/* Appends the words of a group of `count` records, whose arguments follow each other in
 * `arguments`, and returns how many words that was. */
uint32_t gl_group_encode(gl_buffer *words, const gl_site *site, const gpulog_argument *arguments,
                         uint32_t count);

/* Gives the group new words, in an empty buffer, for its selected records alone. Unless the buffer
 * has failed, it then has no others. */
void gl_group_keep_selected(gl_group *group, gl_buffer *words);

#endif
