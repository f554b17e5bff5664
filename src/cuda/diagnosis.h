/* Decides what a CUDA error can be blamed on, and reports it. None of this needs a session. An
 * ordinal below 0 is not known. */
#ifndef GL_DIAGNOSIS_H
#define GL_DIAGNOSIS_H

#include "base/buffer.h"

#include <gpulog/detail/private.h>

#define GL_FAULT_HEADLINE "a kernel failed while it ran"
#define GL_TIMEOUT_HEADLINE "timeout: the GPU is still busy after %g s; a kernel hangs, or is slow"

/* Where the program is. */
typedef struct gl_place {
  const char *call;
  const char *file; /* or NULL */
  int line;
} gl_place;

/* An error that was already pending when the program came to `place`. */
gpulog_status gl_diagnose_pending(int code, int ordinal, gl_place place);

/* The error that the call at `place` returned. */
gpulog_status gl_diagnose_call(int code, int ordinal, gl_place place);

gpulog_status gl_diagnose_launch(int code, int ordinal, const gpulog_private_launch *launch,
                                 const char *details);

/* A kernel that cannot run on this GPU. */
gpulog_status gl_diagnose_unloadable(int code, int ordinal, const char *name, const char *details);

/* A failure of gpulog's own work, which `what` names. */
gpulog_status gl_diagnose_own(int code, int ordinal, const char *what);

typedef struct gl_evidence {
  const char *details;
  bool names_kernel; /* then there are no suspects, and no advice */
} gl_evidence;

/* A fatal error, in full the first time. With `closing`, a repeat is not
 * worth a word. */
gpulog_status gl_diagnose_fault(int code, int ordinal, gl_place place, gl_evidence evidence,
                                bool closing);

gpulog_status gl_diagnose_timeout(int ordinal, gl_place place, double seconds,
                                  const char *evidence);

/* "gpulog_drain at main.cu:40" */
void gl_name_place(gl_buffer *out, gl_place place);

#endif
