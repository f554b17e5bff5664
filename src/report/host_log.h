/* The way into the host's ring, for the program's records and for gpulog's reports. It never
 * delivers, so it can be used under any other lock. */
#ifndef GL_HOST_LOG_H
#define GL_HOST_LOG_H

#include "ring/host_ring.h"
#include "settings/settings.h"

/* Returns once no writer has the one before. With NULL and `seal`, records that cannot be retried
 * are counted, so that a last delivery can be the last. */
void gl_host_log_set_ring(gl_ring *next, bool seal);
/* Returns that count, with the records of signal handlers that interrupted another. */
uint64_t gl_host_log_close(void);
void gl_host_log_after_fork(void);

/* Calls of the first must not overlap. The second takes no lock. */
void gl_host_log_set_filters(const gl_filters *filters);
bool gl_host_log_wants(gpulog_level level, const char *file, unsigned line);

/* Of the host's ring. Every record below its head is whole. */
void gl_host_log_take_snapshot(gl_source *source);

/* As gl_host_ring_write. It sets the record's thread, and its time if that is 0. */
gl_fate gl_host_log_write(gl_host_record *record, bool can_retry);
/* A mark's channel, which a new name is given. If none is left, -1, and `taken` gets the names. */
int gl_host_log_name_mark(const char *name, gl_buffer *taken);
void gl_host_log_mark(uint32_t channel, int64_t value);
/* Gives a new ring's journal the marks so far. */
void gl_host_log_hand_marks(gl_journal *to);

void gl_host_log_report(gpulog_level level, const char *text, int cuda_error);

#endif
