/* gpulog-rescue: holds a program's rings and sleeps. docs/crashes.md says what it is for. */
#include "rescue/estate.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* A context takes hundreds of megabytes of the GPU, which a program that goes on may want. */
enum { KEEP_CONTEXT_MS = 3000 };

static int answer(gl_estate *estate, const gl_message *request, const int descriptors[2]) {
  switch (request->request) {
  case GL_HELLO:
    estate->area = gl_shared_map(descriptors[0], GL_MAX_FETCH);
    return estate->area ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
  case GL_ADD_RING:
    return gl_estate_add(estate, request->shape, descriptors, request->size);
  case GL_OUTPUT:
    if (!estate->area)
      return CUDA_ERROR_INVALID_VALUE;
    estate->text = descriptors[0];
    estate->log = strdup(estate->area);
    estate->pattern = strdup(estate->area + strlen(estate->area) + 1);
    return 0;
  case GL_RANK:
    estate->collector.rank = request->rank;
    return 0;
  default:
    return gl_estate_read(estate, request->shape.device, request->offset, estate->area,
                          request->size);
  }
}

/* Returns whether the program said goodbye. */
static bool serve(gl_estate *estate) {
  for (;;) {
    struct pollfd socket = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&socket, 1, KEEP_CONTEXT_MS) == 0)
      gl_estate_leave_gpus(estate);
    gl_message message;
    int descriptors[2];
    if (!gl_channel_receive(STDIN_FILENO, &message, descriptors))
      return false;
    if (message.request == GL_GOODBYE)
      return true;
    message.error = answer(estate, &message, descriptors);
    gl_channel_send(STDIN_FILENO, message, (int[]){-1, -1});
  }
}

int main(int count, char **arguments) {
  if (count != 2 || strcmp(arguments[1], "--serve") != 0) {
    fputs("gpulog-rescue is started by gpulog_init, not by hand. It waits beside a program, and\n"
          "reads its records when the program no longer can. GPULOG_RESCUE=off turns it off.\n",
          stderr);
    return count == 2 && strcmp(arguments[1], "--help") == 0 ? 0 : 2;
  }
  closefrom(STDERR_FILENO + 1);
  /* A scheduler signals every process of a job. This one ends when the program does. */
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  static gl_estate estate = {.text = -1};
  if (!serve(&estate) && estate.log && estate.pattern)
    gl_estate_settle(&estate);
  /* The program may be waiting, and the system frees everything. */
  _exit(0);
}
