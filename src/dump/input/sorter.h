/* A stable sort of any number of groups in bounded memory. Sorting whole groups, and parting their
 * lanes only afterwards, is a small share of the work of sorting records. */
#ifndef DUMP_SORTER_H
#define DUMP_SORTER_H

#include "dump/common/log_output.h"
#include "dump/input/merge.h"

/* By rank, device, launch, block and warp; notices come last. */
int order_by_warp(const gl_group *a, const gl_group *b);

typedef struct sorter sorter;

sorter *sorter_create(reading *input, group_order *order, size_t memory);
void sorter_destroy(sorter *groups);
void sorter_put(sorter *groups, const gl_group *group);

/* Ends the putting, and moves to the first group. */
void sorter_start(sorter *groups);

/* NULL after the last. The group lasts until the sorter advances. */
const gl_group *sorter_head(const sorter *groups);
void sorter_advance(sorter *groups);

/* A run of groups that a sorter's order holds equal, which can be read any number of times. Zeroed,
 * it is empty. */
typedef struct bundle {
  uint32_t lanes;                   /* of all its groups together */
  GL_VECTOR(const gl_site *) sites; /* the distinct ones */
  gl_batch batch;                   /* the first groups; any others are in a temporary log */
  bool spilled;

  store kept;
  reading *input;
  int descriptor;
  source *rest;
  size_t next;
} bundle;

/* Replaces the contents with the sorter's head and the groups that equal it. */
void bundle_take(bundle *run, sorter *groups);
void bundle_clear(bundle *run);
void bundle_rewind(bundle *run);

/* The next group that has a record in this lane, or NULL. It lasts until the next call. */
const gl_group *bundle_next(bundle *run, uint32_t lane);

bool bundle_has_site(const bundle *run, const gl_site *site);

#endif
