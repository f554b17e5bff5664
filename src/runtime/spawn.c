#include "runtime/spawn.h"

#include "base/buffer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "gpulog-rescue"

/* glibc's clone under its other name: ThreadSanitizer takes every clone for a fork. */
int clone_unseen(int (*run)(void *), void *stack, int flags, void *argument,
                 ...) __asm__("__clone");

typedef struct launch {
  const char *program;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  int error;
} launch;

static bool found_in(const char *folder, const char *below, char path[PATH_MAX]) {
  return snprintf(path, PATH_MAX, "%s/%s" NAME, folder, below) < PATH_MAX && !access(path, X_OK);
}

/* In the file's own folder, or in the bin folder of its install: above lib, or lib/<triplet>. */
static bool found_near(const char *file, char path[PATH_MAX]) {
  char real[PATH_MAX];
  if (!realpath(file, real))
    return false;
  const char *folder = dirname(real);
  return found_in(folder, "", path) || found_in(folder, "../bin/", path) ||
         (strstr(folder, "-linux-") && found_in(folder, "../../bin/", path));
}

static const char *search(const char *folder, char path[PATH_MAX]) {
  static const char inside_this_library = 0;
  Dl_info library;
  bool found = (dladdr(&inside_this_library, &library) && strstr(library.dli_fname, ".so") &&
                found_near(library.dli_fname, path)) ||
               found_near("/proc/self/exe", path) || (folder && found_in(folder, "", path));
  return found ? path : NAME;
}

/* It shares the caller's memory, and the caller sleeps until it ends. */
__attribute__((no_sanitize("address", "thread"))) static int go_between(void *argument) {
  launch *job = argument;
  char *arguments[] = {NAME, "--serve", NULL};
  pid_t id = 0;
  job->error = posix_spawnp(&id, job->program, &job->actions, &job->attributes, arguments, environ);
  return 0;
}

/* The helper must be no child of the program, whose wait() would find it. So a go-between starts it
 * and ends. With no exit signal, that one raises no SIGCHLD and is hidden from wait() too. */
static int start_as_orphan(launch *job) {
  enum { STACK = 256 << 10 };
  char *stack = malloc(STACK);
  if (!stack)
    return ENOMEM;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t id = clone_unseen(go_between, stack + STACK, CLONE_VM | CLONE_VFORK, job);
  if (id < 0)
    job->error = errno;
  else
    waitpid(id, NULL, (int)__WCLONE);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  free(stack);
  return job->error;
}

int gl_spawn_rescue(const char *path, const char *folder, int input) {
  char found[PATH_MAX];
  launch job = {.program = path ? path : search(folder, found)};
  posix_spawn_file_actions_init(&job.actions);
  posix_spawn_file_actions_adddup2(&job.actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&job.actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  /* In a session of its own, Ctrl-C and a signal to the program's group do not reach it. */
  posix_spawnattr_init(&job.attributes);
  posix_spawnattr_setflags(&job.attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  int error = start_as_orphan(&job);
  posix_spawnattr_destroy(&job.attributes);
  posix_spawn_file_actions_destroy(&job.actions);
  return error;
}
