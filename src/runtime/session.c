#include "runtime/session.h"

#include "runtime/report.h"

#include <unistd.h>

pthread_mutex_t gl_life = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t gl_delivery = PTHREAD_MUTEX_INITIALIZER;
atomic_bool gl_exited, gl_shut_down;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unused = PTHREAD_COND_INITIALIZER;
static gl_session *current;
static unsigned users;
static gl_session *parents; /* in a forked child; kept so that it does not count as a leak */
static bool forked_after_cuda;

gl_session *gl_session_acquire(void) {
  pthread_mutex_lock(&lock);
  gl_session *session = current;
  users += session != NULL;
  pthread_mutex_unlock(&lock);
  return session;
}

void gl_session_release(void) {
  pthread_mutex_lock(&lock);
  if (!--users && !current)
    pthread_cond_broadcast(&unused);
  pthread_mutex_unlock(&lock);
}

gpulog_status gl_session_require(gl_session **session, const char *call) {
  gpulog_status status = gl_refuse_in_callback(call);
  if (status || (*session = gl_session_acquire()))
    return status;
  if (gl_shut_down)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "%s: gpulog is not started any more: each gpulog_init has already had its "
                   "gpulog_shutdown",
                   call);
  return gl_fail(GPULOG_ERROR_USAGE, "%s: gpulog is not started, so nothing is recorded: %s", call,
                 parents ? "this process is a fork, and gpulog_init was its parent's"
                         : "call gpulog_init before the first launch, and see that it succeeds");
}

gl_session *gl_session_current(void) {
  return current;
}

void gl_session_publish(gl_session *session) {
  pthread_mutex_lock(&lock);
  current = session;
  pthread_mutex_unlock(&lock);
}

void gl_session_withdraw(bool await_users) {
  pthread_mutex_lock(&lock);
  current = NULL;
  while (await_users && users)
    pthread_cond_wait(&unused, &lock);
  pthread_mutex_unlock(&lock);
}

const char *gl_session_fork_problem(void) {
  return forked_after_cuda ? "this process was forked after its parent had started CUDA, so it "
                             "cannot use a GPU: start it with exec, or use GPULOG_DEVICES=none"
                           : NULL;
}

/* The child must not keep the log's lock or GPU memory, nor hide its parent's death. */
static void close_descriptors(gl_session *session) {
  if (session->rescuer.area)
    close(session->rescuer.socket);
  if (session->collector.output.has_file)
    close(session->collector.output.writer.descriptor);
  for (int i = 0; i < GL_MAX_DEVICES; i++) {
    const gl_station *station = session->stations[i];
    if (station && station->allocation.descriptor >= 0)
      close(station->allocation.descriptor);
  }
}

void gl_session_after_fork(void) {
  pthread_mutex_init(&gl_life, NULL);
  pthread_mutex_init(&gl_delivery, NULL);
  pthread_mutex_init(&lock, NULL);
  pthread_cond_init(&unused, NULL);
  forked_after_cuda = gl_driver_loaded();
  if (current) {
    close_descriptors(current);
    parents = current;
  }
  current = NULL;
  users = 0;
}
