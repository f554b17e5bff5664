/* One delivery: a snapshot of each ring, then its records to the sinks. */
#ifndef GL_ROUND_H
#define GL_ROUND_H

#include "session/session.h"

typedef enum gl_reading {
  GL_READ_NEWS,         /* passes over rings whose bell is silent */
  GL_READ_ALL,          /* takes a snapshot of each */
  GL_READ_WITHOUT_CUDA, /* what is in host memory; it learns of no loss on the device */
  GL_READ_FROZEN,       /* the same, when no kernel will ever go on */
  GL_READ_HUNG          /* through gpulog-rescue, which no hung kernel can block */
} gl_reading;

/* A zeroed round is a poll. */
typedef struct gl_round {
  gl_reading reading;
  gl_delivery delivery;
  gl_gpu *awaited;    /* what it holds now is delivered in full, though that takes retries */
  gl_silence silence; /* of that one's bell */
  gl_gpu *faulted;    /* out: one whose fault this round has found */
} gl_round;

/* Reports trouble with the sinks and with reading, but leaves a fault or a hang to the caller. */
gpulog_status gl_run_round(const gl_session *session, gl_round *round);

/* Takes no CUDA call. Most waits and launches follow kernels that logged nothing. */
bool gl_may_have_news(const gl_session *session, bool for_drain);

/* Under gpulog-run, delivers what is finished with no CUDA call, which might block. The program's
 * callbacks expect its own threads, so on any other it does nothing if there are some. */
void gl_run_quiet_round(const gl_session *session, bool on_other_thread);

/* Delivers early, rather than let records lose their labels of the channels with these bits. A
 * flight recorder keeps its records. A fault is left to the next drain. */
void gl_save_labels(const gl_session *session, uint32_t channels);

#endif
