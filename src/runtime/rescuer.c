#include "runtime/rescuer.h"

#include "runtime/channel.h"
#include "runtime/spawn.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* Its first read makes a context, which takes seconds on a machine with many GPUs. */
enum { HELLO_MS = 5000, REPLY_MS = 60000 };

/* After a failure the socket stays open, since its end would be taken for the program's death. */
static int ask(gl_rescuer *rescuer, gl_message message, int first, int second) {
  struct pollfd reply = {.fd = rescuer->socket, .events = POLLIN};
  int patience = message.request == GL_HELLO || message.request == GL_GOODBYE ? HELLO_MS : REPLY_MS;
  int none[2];
  gl_message answer;
  if (rescuer->area && gl_channel_send(rescuer->socket, message, (int[]){first, second})) {
    /* The answer to a request that timed out may come first. */
    while (TEMP_FAILURE_RETRY(poll(&reply, 1, patience)) == 1 &&
           gl_channel_receive(rescuer->socket, &answer, none))
      if (answer.request == message.request && answer.offset == message.offset &&
          answer.size == message.size && answer.shape.device == message.shape.device)
        return answer.error;
  }
  return CUDA_ERROR_OPERATING_SYSTEM;
}

static int ask_in_turn(gl_rescuer *rescuer, gl_message message, int first, int second) {
  pthread_mutex_lock(&rescuer->lock);
  int error = ask(rescuer, message, first, second);
  pthread_mutex_unlock(&rescuer->lock);
  return error;
}

static void hang_up(gl_rescuer *rescuer) {
  if (rescuer->area)
    munmap(rescuer->area, GL_MAX_FETCH);
  close(rescuer->socket);
  rescuer->area = NULL;
}

static const char *greet(gl_rescuer *rescuer) {
  int area = gl_shared_create(GL_MAX_FETCH);
  if (area < 0)
    return strerror(errno);
  const char *problem = NULL;
  if (!(rescuer->area = gl_shared_map(area, GL_MAX_FETCH)))
    problem = strerror(errno);
  else if (ask(rescuer, (gl_message){.request = GL_HELLO}, area, -1))
    problem = "it did not answer as this release's does";
  close(area);
  return problem;
}

const char *gl_rescuer_start(gl_rescuer *rescuer, const char *path, const char *folder) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
    return strerror(errno);
  rescuer->socket = ends[0];
  int error = gl_spawn_rescue(path, folder, ends[1]);
  close(ends[1]);
  const char *problem = error == ENOENT ? "it was not found"
                        : error         ? strerror(error)
                                        : greet(rescuer);
  if (problem)
    hang_up(rescuer);
  return problem;
}

void gl_rescuer_dismiss(gl_rescuer *rescuer) {
  pthread_mutex_lock(&rescuer->lock);
  if (rescuer->area) {
    /* Its answer is to exit. */
    ask(rescuer, (gl_message){.request = GL_GOODBYE}, -1, -1);
    hang_up(rescuer);
  }
  pthread_mutex_unlock(&rescuer->lock);
}

bool gl_rescuer_add_ring(gl_rescuer *rescuer, const gl_ring *ring,
                         const gl_allocation *allocation) {
  gl_message message = {
      .request = GL_ADD_RING, .shape = ring->shape, .size = allocation ? allocation->size : 0};
  return !ask_in_turn(rescuer, message, ring->memory.descriptor,
                      allocation ? allocation->descriptor : -1);
}

void gl_rescuer_set_output(gl_rescuer *rescuer, FILE *text, const char *log, const char *pattern) {
  pthread_mutex_lock(&rescuer->lock);
  if (rescuer->area)
    snprintf(rescuer->area, GL_MAX_FETCH, "%s%c%s", log, '\0', pattern);
  /* A stream in memory dies with the program. */
  int descriptor = !text ? -1 : fileno(text) < 0 ? STDERR_FILENO : fileno(text);
  ask(rescuer, (gl_message){.request = GL_OUTPUT}, descriptor, -1);
  pthread_mutex_unlock(&rescuer->lock);
}

void gl_rescuer_set_rank(gl_rescuer *rescuer, int32_t rank) {
  ask_in_turn(rescuer, (gl_message){.request = GL_RANK, .rank = rank}, -1, -1);
}

int gl_rescuer_read(gl_rescuer *rescuer, int ordinal, uint64_t offset, void *out, size_t size) {
  gl_message message = {
      .request = GL_READ, .shape.device = ordinal, .offset = offset, .size = size};
  pthread_mutex_lock(&rescuer->lock);
  int error = ask(rescuer, message, -1, -1);
  if (!error)
    memcpy(out, rescuer->area, size);
  pthread_mutex_unlock(&rescuer->lock);
  return error;
}
