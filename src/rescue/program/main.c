/* gpulog-rescue: holds a program's rings and sleeps. docs/crashes.md says what it is for. */
#include "base/now.h"
#include "rescue/channel.h"
#include "rescue/program/takeover.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A context takes hundreds of megabytes of the GPU, which a program that goes on may want. */
enum { KEEP_CONTEXT_MS = 3000 };

static gl_takeover held = {.text = -1};
static char *area;
static struct stat area_file;

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  gl_held_ring *one = context;
  one->error = gl_import_read(&one->memory, offset, out, size);
  return !one->error;
}

static int add_ring(const gl_message *request, const int descriptors[2]) {
  gl_held_ring *one = &held.rings[held.count];
  if (held.count == GL_MAX_RINGS || descriptors[0] < 0 ||
      gl_ring_open(&one->ring, request->shape, descriptors[0], &held.collector.sites))
    return CUDA_ERROR_OUT_OF_MEMORY;
  one->ring.fetch = fetch;
  one->ring.context = one;
  one->memory = (gl_import){request->shape.device, descriptors[1], .size = request->size};
  held.count++;
  return 0;
}

static int use_ring(const gl_message *request, int descriptor) {
  gl_held_ring *one = held.rings;
  while (one < held.rings + held.count && one->ring.shape.device != request->shape.device)
    one++;
  if (one == held.rings + held.count || request->size > GL_MAX_FETCH)
    return CUDA_ERROR_INVALID_VALUE;
  if (request->request == GL_READ)
    return gl_import_read(&one->memory, request->offset, area, request->size);
  one->ring.spool = gl_keep(descriptor);
  return 0;
}

/* A log's next part comes before it takes the log's name, so the one before it stays too. */
static void hold(int descriptor) {
  static int logs[2] = {-1, -1};
  if (logs[0] >= 0)
    close(logs[0]);
  logs[0] = logs[1];
  logs[1] = descriptor;
}

static int answer(const gl_message *request, const int descriptors[2]) {
  if (request->request == GL_HELLO && !fstat(descriptors[0], &area_file))
    area = gl_shared_map(descriptors[0], GL_MAX_FETCH);
  if (!area)
    return CUDA_ERROR_OUT_OF_MEMORY;
  switch (request->request) {
  case GL_ADD_RING:
    return add_ring(request, descriptors);
  case GL_OUTPUT:
    if (held.text >= 0)
      close(held.text);
    held.text = descriptors[0];
    held.collector.output.style.prefix = request->prefix;
    held.log = strdup(area);
    held.pattern = strdup(area + strlen(area) + 1);
    return 0;
  case GL_HOLD:
    hold(descriptors[0]);
    return 0;
  case GL_CONFIGURE:
    gl_collector_configure(&held.collector, (const gl_at_delivery *)(const void *)area);
    return 0;
  case GL_ADD_SPOOL:
  case GL_READ:
    return use_ring(request, descriptors[0]);
  default:
    held.farewell = request->request;
    return 0;
  }
}

static void leave_the_gpus(void) {
  for (size_t i = 0; i < held.count; i++)
    gl_import_let_go(&held.rings[i].memory);
}

/* Returns whether the program said goodbye. */
static bool serve(void) {
  for (;;) {
    if (!gl_await(STDIN_FILENO, POLLIN, KEEP_CONTEXT_MS))
      leave_the_gpus();
    gl_message message;
    int descriptors[2];
    if (!gl_channel_receive(STDIN_FILENO, &message, descriptors))
      return false;
    if (message.request == GL_GOODBYE)
      return true;
    message.error = answer(&message, descriptors);
    gl_channel_send(STDIN_FILENO, message, (int[]){-1, -1});
  }
}

/* A program can close its socket and live on. But it keeps the area until it exits or execs. */
static bool program_lives(void) {
  struct ucred program = {0};
  char line[512];
  char inode[32];
  getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &program, &(socklen_t){sizeof program});
  snprintf(line, sizeof line, "/proc/%d/maps", (int)program.pid);
  snprintf(inode, sizeof inode, " %llu ", (unsigned long long)area_file.st_ino);
  FILE *maps = fopen(line, "r");
  bool found = false;
  while (maps && !found && fgets(line, sizeof line, maps))
    found = strstr(line, "memfd:gpulog") && strstr(line, inode);
  if (maps)
    fclose(maps);
  return found;
}

int main(int count, char **arguments) {
  if (count != 2 || strcmp(arguments[1], "--serve") != 0) {
    fputs("gpulog-rescue is started by gpulog_init, not by hand. It waits beside a program, and\n"
          "reads its records when the program no longer can. GPULOG_RESCUE=off turns it off.\n",
          stderr);
    return count == 2 && strcmp(arguments[1], "--help") == 0 ? 0 : 2;
  }
  /* A scheduler signals every process of a job. This one ends when the program does. */
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  if (!serve() && held.log && held.pattern) {
    for (int64_t pause = GL_MILLISECOND; program_lives();
         pause = GL_MIN(2 * pause, GL_SECOND / 4)) {
      leave_the_gpus();
      gl_sleep_ns(pause);
    }
    gl_take_over(&held);
  }
  /* The program may be waiting, and the system frees everything. */
  _exit(0);
}
