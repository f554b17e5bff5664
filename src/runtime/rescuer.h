/* The library's end of the talk with gpulog-rescue. Any thread may make these calls, and they do
 * nothing if the helper is not running. */
#ifndef GL_RESCUER_H
#define GL_RESCUER_H

#include "cuda/allocation.h"
#include "ring/ring.h"

#include <pthread.h>
#include <stdio.h>

typedef struct gl_rescuer {
  pthread_mutex_t lock;
  char *area; /* NULL if it is not running */
  int socket;
} gl_rescuer;

/* The arguments are gl_spawn_rescue's. NULL, or why it could not be started. */
const char *gl_rescuer_start(gl_rescuer *rescuer, const char *path, const char *folder);

/* Returns once it has let go of everything. */
void gl_rescuer_dismiss(gl_rescuer *rescuer);

/* `allocation` is NULL for the host's ring. */
bool gl_rescuer_add_ring(gl_rescuer *rescuer, const gl_ring *ring, const gl_allocation *allocation);

/* Where it writes after the program's death. `log` and `pattern` may be "". */
void gl_rescuer_set_output(gl_rescuer *rescuer, FILE *text, const char *log, const char *pattern);
void gl_rescuer_set_rank(gl_rescuer *rescuer, int32_t rank);

/* As gl_fetch, but returns 0 or a cudaError_t. */
int gl_rescuer_read(gl_rescuer *rescuer, int ordinal, uint64_t offset, void *out, size_t size);

#endif
