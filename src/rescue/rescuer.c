#include "rescue/rescuer.h"

#include "base/descriptor.h"
#include "base/thread.h"
#include "rescue/channel.h"
#include "rescue/spawn.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* Its first read makes a context, which takes seconds on a machine with many GPUs. */
enum { HELLO_MS = 5000, REPLY_MS = 60000 };

struct gl_rescuer {
  pthread_mutex_t lock;
  gl_kept socket;
  gl_spawned *spawned;
  char *area;
};

/* The message's bytes are what GL_READ gets from the area, or what another request puts there.
 * After a failure the socket stays open, for the helper may only be slow. */
static int ask(gl_rescuer *rescuer, gl_message message, int first, int second, void *bytes) {
  int error = CUDA_ERROR_OPERATING_SYSTEM;
  if (!rescuer)
    return error;
  gl_lock(&rescuer->lock);
  /* After a goodbye it has neither the socket nor the area. */
  const int socket = gl_kept_number(rescuer->socket);
  const int patience =
      message.request == GL_HELLO || message.request >= GL_GOODBYE ? HELLO_MS : REPLY_MS;
  if (socket >= 0 && bytes && message.request != GL_READ)
    memcpy(rescuer->area, bytes, message.size);
  gl_message answer;
  /* The answer to a request that timed out may come first. */
  for (bool waits = gl_channel_send(socket, message, (int[]){first, second});
       waits && gl_await(socket, POLLIN, patience) &&
       gl_channel_receive(socket, &answer, (int[2]){0});) {
    waits = answer.request != message.request || answer.offset != message.offset ||
            answer.size != message.size || answer.shape.device != message.shape.device;
    error = waits ? error : answer.error;
  }
  if (!error && message.request == GL_READ)
    memcpy(bytes, rescuer->area, message.size);
  gl_unlock(&rescuer->lock);
  return error;
}

static const char *greet(gl_rescuer *rescuer) {
  int area = gl_shared_create(GL_MAX_FETCH);
  if (area < 0)
    return strerror(errno);
  const char *problem = NULL;
  if (!(rescuer->area = gl_shared_map(area, GL_MAX_FETCH)))
    problem = strerror(errno);
  else if (ask(rescuer, (gl_message){.request = GL_HELLO}, area, -1, NULL))
    problem = "it did not answer as this release's does";
  close(area);
  return problem;
}

gl_rescuer *gl_rescuer_start(const char *path, const char *folder, const char **problem) {
  int ends[2];
  gl_rescuer *rescuer = malloc(sizeof *rescuer);
  if (!rescuer || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
    *problem = strerror(rescuer ? errno : ENOMEM);
    free(rescuer);
    return NULL;
  }
  *rescuer = (gl_rescuer){PTHREAD_MUTEX_INITIALIZER, .socket = gl_keep(ends[0])};
  int error = gl_spawn_rescue(path, folder, ends[1], &rescuer->spawned);
  close(ends[1]);
  *problem = error == ENOENT ? "it was not found" : error ? strerror(error) : greet(rescuer);
  if (!*problem)
    return rescuer;
  gl_rescuer_dismiss(rescuer, GL_GOODBYE);
  free(rescuer);
  return NULL;
}

bool gl_rescuer_dismiss(gl_rescuer *rescuer, gl_request farewell) {
  if (!rescuer)
    return false;
  /* Its answer to a goodbye is to exit. */
  bool stays = !ask(rescuer, (gl_message){.request = farewell}, -1, -1, NULL);
  gl_lock(&rescuer->lock);
  close(gl_kept_number(rescuer->socket));
  rescuer->socket.number = -1;
  /* The area tells it that the program lives. */
  if (!stays && rescuer->area)
    munmap(rescuer->area, GL_MAX_FETCH);
  gl_spawn_end(rescuer->spawned, stays ? 0 : HELLO_MS);
  gl_unlock(&rescuer->lock);
  return stays;
}

/* The child must not hide its parent's death. */
void gl_rescuer_after_fork(gl_rescuer *rescuer) {
  if (rescuer)
    close(gl_kept_number(rescuer->socket));
}

static bool add_ring(void *rescuer, const gl_ring *ring, int descriptor, size_t size) {
  gl_message message = {.request = GL_ADD_RING, .shape = ring->shape, .size = size};
  return !ask(rescuer, message, ring->memory.descriptor, descriptor, NULL);
}

static int read_ring(void *rescuer, int ordinal, uint64_t offset, void *out, size_t size) {
  gl_message message = {
      .request = GL_READ, .shape.device = ordinal, .offset = offset, .size = size};
  return ask(rescuer, message, -1, -1, out);
}

gl_second_reader gl_rescuer_as_reader(gl_rescuer *rescuer) {
  return (gl_second_reader){add_ring, read_ring, rescuer};
}

void gl_rescuer_add_spool(gl_rescuer *rescuer, const gl_ring *ring, int spool) {
  ask(rescuer, (gl_message){.request = GL_ADD_SPOOL, .shape = ring->shape}, spool, -1, NULL);
}

void gl_rescuer_hold(void *rescuer, int log_descriptor) {
  ask(rescuer, (gl_message){.request = GL_HOLD}, log_descriptor, -1, NULL);
}

void gl_rescuer_set_output(gl_rescuer *rescuer, FILE *text, const char *log, const char *pattern,
                           bool prefix) {
  if (!rescuer)
    return;
  snprintf(rescuer->area, GL_MAX_FETCH, "%s%c%s", log, '\0', pattern);
  /* A stream in memory dies with the program. */
  int descriptor = !text ? -1 : fileno(text) < 0 ? STDERR_FILENO : fileno(text);
  ask(rescuer, (gl_message){.request = GL_OUTPUT, .prefix = prefix}, descriptor, -1, NULL);
}

void gl_rescuer_configure(gl_rescuer *rescuer, gl_at_delivery settings) {
  ask(rescuer, (gl_message){.request = GL_CONFIGURE, .size = sizeof settings}, -1, -1, &settings);
}
