/* One delivery: a look at each ring, then its records to the sinks. */
#ifndef GL_ROUND_H
#define GL_ROUND_H

#include "runtime/session.h"

typedef enum gl_sight {
  GL_USUAL,    /* passes over rings whose bell is silent */
  GL_THOROUGH, /* looks at all */
  GL_BLIND,    /* makes no CUDA call, and so learns of no loss */
  GL_HUNG,     /* makes none that a hung kernel can block, if the rescuer is there */
  GL_HOST_ONLY
} gl_sight;

/* A zeroed round is a poll. */
typedef struct gl_round {
  gl_sight sight;
  unsigned flags;       /* for gl_collect */
  gl_station *awaited;  /* what it holds now is delivered in full, though that takes retries */
  gl_silence silence;   /* of that one's bell */
  int64_t idle_ns;      /* when its whole device had finished, or 0 */
  FILE *text;           /* in place of the session's, or NULL */
  bool print_ids;       /* as in gl_text_style */
  gl_buffer *last;      /* if not NULL, gets where the warps last logged */
  gl_station *faulted;  /* out: one whose fault this round has found, and emptied */
  gl_buffer *assertion; /* if not NULL, gets the first failed gpulog_assert */
} gl_round;

/* Reports trouble with the sinks and with reading, but leaves a fault to the caller. */
gpulog_status gl_run_round(gl_session *session, gl_round *round);

#endif
