/* The selected groups of one log file, in its order. */
#ifndef DUMP_SOURCE_H
#define DUMP_SOURCE_H

#include "dump/filter/selection.h"
#include "dump/pairing/launches.h"
#include "file/decoder.h"

/* Takes whole batches from the workers that decode them, while they are in those cores' caches.
 * Such groups never come from source_next, and some may have nothing selected. */
typedef struct shortcut {
  void (*catch_up)(void *context); /* with what source_next has given; comes before any batches */
  void (*take)(void *context, gl_batch batch, const gl_task *task, bool ends_task);
  void *context;
  uint64_t most_records; /* in the average chunk; larger ones go the usual way */
} shortcut;

/* What the sources of one input share, and what they have met. */
typedef struct reading {
  const selection *filters;
  gl_pool *pool;
  gl_catalog catalog;
  shortcut direct;       /* only for a lone file that is not followed; or zeroed */
  launch_list *launches; /* or NULL */
  gl_map last_launches;  /* if the filters ask for those */
  char *const *named;    /* all files of the command line */
  size_t named_count;
  uint64_t runs, run; /* how many have begun; that of the group that was last merged */
  uint32_t repeats;   /* the lanes of the group at hand whose elements another thread printed too */
  bool follow;
  bool as_logged;                       /* only the filters see counted steps */
  bool counts_steps;                    /* some summary had no mark step, and got one */
  bool unselected_too;                  /* groups with nothing selected are given as well */
  bool found_log;                       /* some file was one */
  bool incomplete;                      /* some file was damaged, cut short or still growing */
  uint64_t records, bytes, total_bytes; /* for progress; the total is 0 if it is not known */
} reading;

typedef struct source source;

/* Trouble with the file is deferred to the console. `sharers` is how many sources will be open at
 * once, which divide the memory for reading ahead. */
source *source_open(reading *input, const char *path, size_t sharers);

/* Reads a temporary log from its start, and takes over the descriptor, which is -1 after a failure.
 */
source *source_open_temporary(reading *input, int descriptor);
void source_close(source *file);

/* The group lasts until the next call. After NULL, a source that is waiting may give more. */
const gl_group *source_next(source *file);
/* A number for the session that logged that group. */
uint64_t source_run(const source *file);
bool source_waiting(const source *file);

#endif
