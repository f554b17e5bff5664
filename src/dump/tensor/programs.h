/* A sort brings each program's records together, so that only one program's are held at a time. */
#ifndef DUMP_PROGRAMS_H
#define DUMP_PROGRAMS_H

#include "dump/input/sorter.h"
#include "dump/names/element.h"

enum { MOST_PROGRAM_BYTES = 256 << 20 };

typedef struct programs {
  sorter *groups;
  bool by_site; /* the records are elements, and each site's come apart from the others' */
  store kept;
  /* These are of the last batch. */
  uint32_t pid[PID_AXES]; /* Triton's, whose program may be a cluster of blocks; else the block */
  bool is_cut;            /* at MOST_PROGRAM_BYTES; the rest is the next batch */
} programs;

programs programs_create(reading *input, size_t memory, bool by_site);
void programs_put(programs *all, const gl_group *group);

/* After sorter_start. The batch lasts until the next call, and is empty after the last program. */
gl_batch programs_next(programs *all);
void programs_free(programs *all);

#endif
