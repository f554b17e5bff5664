/* Tells the user: on stderr or through the handler, in the log, and in gpulog_last_error. */
#ifndef GL_REPORT_H
#define GL_REPORT_H

#include "base/buffer.h"

#include <gpulog/gpulog.h>

/* Set while this thread runs a sink or the handler, and so may hold any of the library's locks. */
extern _Thread_local bool gl_in_callback;

/* Whether this thread is within gpulog: in a callback, in a signal handler that has interrupted it,
 * or loading code for gpulog_init. */
bool gl_is_nested(void);

/* NULL for stderr. A rank below 0 is the environment's, if it has one. */
void gl_report_to(gpulog_handler *handler, void *context);
void gl_report_rank(long rank);

/* These return `status`. With GPULOG_OK it is a warning, and gpulog_last_error keeps its text. */
gpulog_status gl_report(gpulog_status status, int cuda_error, const char *text);
gpulog_status gl_fail(gpulog_status status, const char *format, ...) GL_PRINTF(2, 3);
void gl_warn(const char *format, ...) GL_PRINTF(1, 2);
/* Frees the buffer, after a warning with its text if it has any. */
void gl_warn_of(gl_buffer *text);

/* Only sets gpulog_last_error: for a failure that the user has been told of. */
gpulog_status gl_remember(gpulog_status status, int cuda_error, const char *text);

/* Fails `call` if it comes from within gpulog: from a sink, the handler or a signal handler. */
gpulog_status gl_refuse_nested(const char *call);

/* Takes over the buffer, whose text then lasts until this thread's next call of this. */
const char *gl_keep_for_thread(gl_buffer *text);

void gl_report_after_fork(void);

#endif
