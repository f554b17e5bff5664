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
/* An empty buffer gets no report. */
gpulog_status gl_report_and_free(gpulog_status status, int cuda_error, gl_buffer *text);
#define gl_warn(...) ((void)gl_fail(GPULOG_OK, __VA_ARGS__))
#define gl_warn_of(text) ((void)gl_report_and_free(GPULOG_OK, 0, text))

/* While this is set, this thread's reports are held back, since the program may have no use for
 * gpulog; but not if the environment has a setting. The call makes warnings of them, or drops them.
 */
extern _Thread_local bool gl_holds_reports;
void gl_release_reports(bool tells);

/* Only sets gpulog_last_error: for a failure that the user has been told of. */
gpulog_status gl_remember(gpulog_status status, int cuda_error, const char *text);

/* Fails `call` if it comes from within gpulog: from a sink, the handler or a signal handler. */
gpulog_status gl_refuse_nested(const char *call);

/* Takes over the buffer, whose text then lasts until this thread's next call of this. */
const char *gl_keep_for_thread(gl_buffer *text);

void gl_report_after_fork(void);

#endif
