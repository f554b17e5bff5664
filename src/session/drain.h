/* Check, wait, check, deliver; and the order of things after a fault or a timeout. */
#ifndef GL_DRAIN_H
#define GL_DRAIN_H

#include "cuda/diagnosis.h"
#include "session/session.h"

typedef struct gl_drain {
  gl_place place;
  gpulog_runtime runtime;
  gl_gpu *gpu; /* all of its contexts; NULL for the current one */
  bool one_stream;
  CUstream stream;
  int64_t limit_ns;  /* if the settings have none */
  bool may_time_out; /* then a timeout is no hang, and gets no report */
  bool closing;      /* a fault that has been reported is not mentioned again */
  FILE *text;        /* these two as in gl_delivery */
  bool print_ids;
} gl_drain;

/* GPULOG_ERROR_USAGE if a graph capture is under way; nothing has been done then. */
gpulog_status gl_run_drain(const gl_session *session, const gl_drain *drain);

/* Delivers what is finished. If that meets a fault, the diagnosis follows. */
gpulog_status gl_run_poll(const gl_session *session, const char *call);

/* Set within gpulog_launch, which reports a refusal itself. */
extern _Thread_local bool gl_checks_launch;

/* gpulog-run's, or NULL. It appends what it knows of a fault whose records have been delivered, and
 * returns whether that names the kernel. */
extern bool (*gl_investigate)(const gl_session *session, gl_buffer *details);

/* Likewise. It may end the program with a report of its own. */
extern void (*gl_before_timeout)(const char *call, int64_t limit_ns);

/* Delivers what the failed kernels left, then the diagnosis. `session` may be NULL. */
gpulog_status gl_handle_fault(const gl_session *session, int code, int ordinal,
                              const gl_drain *drain);

/* As gl_handle_fault, for kernels that have run for `limit_ns`, with where their warps last logged.
 */
gpulog_status gl_handle_timeout(const gl_session *session, int ordinal, const gl_drain *drain,
                                int64_t limit_ns);

#endif
