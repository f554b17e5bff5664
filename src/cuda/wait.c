#include "cuda/wait.h"

#include "base/buffer.h"
#include "base/now.h"
#include "base/thread.h"
#include "cuda/capture.h"

#include <stdatomic.h>
#include <stdlib.h>

static int poll_stream(CUstream stream, int64_t limit_ns) {
  const int64_t start = gl_now_ns();
  for (;;) {
    CUresult error = gl_cu.StreamQuery(stream);
    int64_t waited = gl_now_ns() - start;
    if (error != CUDA_ERROR_NOT_READY)
      return (int)error;
    if (waited > limit_ns)
      return GL_TIMED_OUT;
    /* In proportion, so that a short wait stays short and a long one costs no core. */
    if (waited > GL_MILLISECOND)
      gl_sleep_ns(GL_MIN(waited / 16, 5 * GL_MILLISECOND));
  }
}

int gl_wait_for_stream(CUcontext context, CUstream stream, int64_t limit_ns) {
  GL_VISIT(context);
  return visit.error                      ? visit.error
         : gl_stream_is_capturing(stream) ? GL_CAPTURING
         : limit_ns                       ? poll_stream(stream, limit_ns)
                                          : (int)gl_cu.StreamSynchronize(stream);
}

/* A context cannot be queried, so another thread waits for it, and may be left behind. */
typedef struct waiting {
  CUcontext context;
  atomic_int error;
  gl_event done;
  atomic_int owners;
} waiting;

static void drop(waiting *job) {
  if (!--job->owners)
    free(job);
}

static void *synchronize(void *argument) {
  waiting *job = argument;
  gl_visit visit = gl_enter(job->context);
  job->error = visit.error ? visit.error : (int)gl_cu.CtxSynchronize();
  gl_leave(visit);
  gl_event_set(&job->done);
  drop(job);
  return NULL;
}

static int wait_on_another_thread(CUcontext context, int64_t limit_ns) {
  waiting *job = malloc(sizeof *job);
  if (!job)
    return CUDA_ERROR_OPERATING_SYSTEM;
  *job = (waiting){.context = context, .error = GL_TIMED_OUT, .owners = 2};
  gl_event_init(&job->done);
  pthread_t thread;
  if (gl_start_thread(&thread, synchronize, job)) {
    free(job);
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
  pthread_detach(thread);
  gl_event_wait(&job->done, limit_ns);
  int error = job->error;
  drop(job);
  return error;
}

int gl_wait_for_context(CUcontext context, int64_t limit_ns) {
  GL_VISIT(context);
  return visit.error                        ? visit.error
         : gl_context_is_capturing(context) ? GL_CAPTURING
         : limit_ns                         ? wait_on_another_thread(context, limit_ns)
                                            : (int)gl_cu.CtxSynchronize();
}
