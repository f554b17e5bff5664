/* The launches that may still be running, and what has been checked so far. These bound what an
 * error can be blamed on. */
#ifndef GL_HISTORY_H
#define GL_HISTORY_H

#include "base/vector.h"
#include "report/kernels.h"

#include <gpulog/detail/private.h>

/* Of a kernel or a graph. Zeros stand for what is not known. */
typedef struct gl_launch {
  gl_kernel *kernel;
  struct gl_graph *graph;
  const gpulog_private_launch *checked; /* the last from its line, if it is a gpulog_launch */
  const struct gl_caller *caller;
  uint32_t grid[3], block[3];
  const struct gl_parameters *parameters; /* where they lie */
  uint64_t arguments;                     /* a hash of their values */
  const void *stream;                     /* the same for launches that run one after another */
  uint32_t checkpoint;                    /* that went just before it */
  uint64_t number;                        /* private */
} gl_launch;

typedef GL_VECTOR(gl_launch) gl_launch_list;

/* What a graph's launch runs. It outlives the program's graph while the history has it. */
typedef struct gl_graph {
  gl_launch_list nodes; /* in the order in which they were added */
  atomic_bool is_whole; /* if not, it may run other kernels, or these with other arguments */
  atomic_int references;
  bool logs;       /* or may; the registry's lock guards this and the next */
  uint32_t serial; /* 0 unless notes enclose its grid ids */
} gl_graph;

/* Both take NULL. */
gl_graph *gl_graph_hold(gl_graph *graph);
void gl_graph_release(gl_graph *graph);

/* A launch by gpulog_launch. */
void gl_history_add_checked(int ordinal, const gpulog_private_launch *launch);
/* One that gpulog-run has seen. The history takes over the caller's hold on a graph. */
void gl_history_add_launch(int ordinal, const void *stream, const gl_launch *launch);

/* A wait takes the count of launches first. If it succeeds, those launches have ended: in one
 * stream, or in all of the device's if that is NULL. */
uint64_t gl_history_count(void);
void gl_history_clear(int ordinal, const void *stream, uint64_t count);

/* Fills an empty list, the latest last, for one device or, below 0, for all. Returns whether there
 * were earlier ones too. */
bool gl_history_list(int ordinal, gl_launch_list *list);
void gl_launch_list_free(gl_launch_list *list);

/* This thread had no error pending after that line. */
void gl_remember_check(const char *file, int line);

/* Appends a detail. */
void gl_describe_last_check(gl_buffer *out);

#endif
