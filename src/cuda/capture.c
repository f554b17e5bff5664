/* CUDA tells of a capture on a non-blocking stream only to those who name the stream: each call
 * that would find out otherwise invalidates the capture. The program's handle cannot be kept, since
 * it may be destroyed unseen. So a stream of gpulog's own, a follower, forks from the capture and
 * joins it again at once. It adds nothing to the graph, and is capturing for exactly as long as the
 * program's stream. */
#include "cuda/capture.h"

#include "base/thread.h"
#include "base/vector.h"

#include <gpulog/gpulog.h>

typedef struct follower {
  unsigned long long context_id; /* never used again, so a reset's streams are never touched */
  cuuint64_t capture_id;
  CUstream own;
} follower;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GL_VECTOR(follower) followers;

bool gl_stream_is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return gl_cu.StreamIsCapturing(stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Dismisses the context's followers whose captures have ended. Returns whether one is left that
 * follows this capture, or any if that is NULL. */
static bool is_followed(unsigned long long context_id, const cuuint64_t *capture_id) {
  size_t kept = 0;
  bool found = false;
  GL_EACH (one, &followers) {
    const bool is_here = one->context_id == context_id;
    if (is_here && !gl_stream_is_capturing(one->own)) {
      gl_cu.StreamDestroy(one->own);
      continue;
    }
    found |= is_here && (!capture_id || one->capture_id == *capture_id);
    followers.at[kept++] = *one;
  }
  followers.count = kept;
  return found;
}

/* A follower that fails to join is dismissed like one whose capture has ended. */
static void add_follower(follower added, CUstream stream) {
  CUevent event = NULL;
  if (!gl_reserve(&followers, followers.count + 1) ||
      gl_cu.StreamCreate(&added.own, CU_STREAM_NON_BLOCKING))
    return;
  followers.at[followers.count++] = added;
  if (gl_cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING))
    return;
  if (!gl_cu.EventRecord(event, stream) && !gl_cu.StreamWaitEvent(added.own, event, 0) &&
      !gl_cu.EventRecord(event, added.own))
    gl_cu.StreamWaitEvent(stream, event, 0);
  gl_cu.EventDestroy(event);
}

void gpulog_private_follow_capture(struct CUstream_st *stream) {
  CUcontext context = NULL;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  follower wanted = {0};
  /* A default stream is a blocking one, and needs no follower. */
  if (!stream || gl_driver_load() ||
      gl_cu.StreamGetCaptureInfo(stream, &status, &wanted.capture_id, NULL, NULL, NULL) ||
      status != CU_STREAM_CAPTURE_STATUS_ACTIVE || gl_cu.StreamGetCtx(stream, &context) ||
      gl_cu.CtxGetId(context, &wanted.context_id))
    return;
  GL_VISIT(context);
  gl_lock(&lock);
  if (!is_followed(wanted.context_id, &wanted.capture_id))
    add_follower(wanted, stream);
  gl_unlock(&lock);
}

bool gl_context_is_capturing(CUcontext context) {
  unsigned long long context_id = 0;
  gl_lock(&lock);
  const bool followed =
      followers.count && !gl_cu.CtxGetId(context, &context_id) && is_followed(context_id, NULL);
  gl_unlock(&lock);
  /* The legacy stream answers for all blocking ones. */
  return followed || gl_stream_is_capturing(CU_STREAM_LEGACY);
}
