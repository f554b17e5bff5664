/* Holds what the library delivers until Python collects it. gpulog/_native.py mirrors these
 * declarations.
 *
 * The library never calls Python. It delivers under its own lock, at times from its own thread; a
 * callback that waited there for the interpreter's lock would deadlock with an extension that logs,
 * or is being imported, while it holds that one. */
#ifndef GL_INBOX_H
#define GL_INBOX_H

#include "prints.h"

#include <gpulog/gpulog.h>

typedef enum gl_letter_kind {
  GL_LETTER_TEXT,
  GL_LETTER_EXPLANATION,
  GL_LETTER_RECORD
} gl_letter_kind;

/* One allocation, with all that it points to. */
typedef struct gl_letter {
  struct gl_letter *next;
  gl_letter_kind kind;
  gpulog_status status; /* of an explanation */
  gpulog_record record; /* text and explanations use only its message */
} gl_letter;

/* There is one inbox in a process. It queues records if `all_records`, and remembers the `last`
 * ones in any case. Returns the stream that feeds it text, which stays open for good; NULL if
 * memory ran out. */
GPULOG_API FILE *gl_inbox_open(int all_records, size_t last);

/* Someone else's gpulog_init may keep the library running: from now on its text goes to stdout and
 * its explanations to stderr. */
GPULOG_API void gl_inbox_close(void);

GPULOG_API gpulog_sink gl_inbox_sink;
GPULOG_API gpulog_handler gl_inbox_handler;

/* It keeps up to 128 MiB of these, until they are taken or it is closed. */
GPULOG_API void gl_inbox_add_prints(const gl_chunk *chunk);
GPULOG_API void gl_inbox_take_prints(gl_prints_taker *take);

/* These give a list, oldest first, for gl_inbox_free. */
GPULOG_API gl_letter *gl_inbox_take(void);
GPULOG_API gl_letter *gl_inbox_copy_last(void);
GPULOG_API void gl_inbox_free(gl_letter *letters);

/* The bytes that gl_inbox_take would give. */
GPULOG_API size_t gl_inbox_size(void);

/* How many letters were dropped for want of memory since the last call. */
GPULOG_API size_t gl_inbox_dropped(void);

#endif
