#include "rescue/spawn.h"

#include "base/buffer.h"
#include "base/now.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "gpulog-rescue"

enum { STACK_SIZE = 64 << 10 };

/* glibc's clone under its other name: ThreadSanitizer takes every clone for a fork. */
int clone_unseen(int (*run)(void *), void *stack, int flags, void *argument,
                 ...) __asm__("__clone");

struct gl_spawned {
  char program[PATH_MAX];
  int input;
  bool stays;
  pid_t go_between;
  int error;
  _Alignas(16) char stacks[2][STACK_SIZE];
};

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

static bool found_on_path(char path[PATH_MAX]) {
  for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
    char folder[PATH_MAX];
    size_t length = strcspn(rest, ":");
    snprintf(folder, sizeof folder, "%.*s", (int)length, rest);
    if (length && found_in(folder, "", path))
      return true;
    rest += length;
  }
  return false;
}

static Dl_info library;

/* Later, this could wait for the loader's lock with the life lock held. */
__attribute__((constructor(101))) static void find_this_library(void) {
  dladdr(&library, &library);
}

static bool search(const char *folder, char path[PATH_MAX]) {
  return (library.dli_fname && strstr(library.dli_fname, ".so") &&
          found_near(library.dli_fname, path)) ||
         found_near("/proc/self/exe", path) || (folder && found_in(folder, "", path)) ||
         found_on_path(path);
}

/* These three run in a clone of one thread, which shares the caller's memory. They make bare
 * system calls: compute-sanitizer wraps posix_spawn and exec to follow children, and crashes on a
 * call from a process that it does not know. */
#define IN_A_CLONE __attribute__((no_sanitize("address", "thread", "undefined")))

IN_A_CLONE static void close_from(long first) {
  _Alignas(struct dirent64) char list[4096];
  const long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY);
  for (long size; (size = syscall(SYS_getdents64, folder, list, sizeof list)) > 0;) {
    for (const char *at = list; at < list + size; at += ((const struct dirent64 *)at)->d_reclen) {
      long number = 0;
      for (const char *digit = at + offsetof(struct dirent64, d_name); *digit >= '0'; digit++)
        number = number * 10 + *digit - '0';
      if (number >= first && number != folder)
        syscall(SYS_close, number);
    }
  }
  syscall(SYS_close, folder);
}

IN_A_CLONE static int become_helper(void *argument) {
  gl_spawned *job = argument;
  char *arguments[] = {NAME, "--serve", NULL};
  syscall(SYS_execve, job->program, arguments, environ);
  job->error = errno;
  return 1;
}

IN_A_CLONE static int go_between(void *argument) {
  gl_spawned *job = argument;
  /* In a session of their own, Ctrl-C and a signal to the program's group do not reach them. */
  if (syscall(SYS_setsid) < 0 || syscall(SYS_dup3, job->input, STDIN_FILENO, 0) < 0 ||
      syscall(SYS_close, STDOUT_FILENO) ||
      syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY) < 0) {
    job->error = errno;
    return 0;
  }
  close_from(STDERR_FILENO + 1);
  if (clone_unseen(become_helper, job->stacks[0] + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD,
                   job) < 0)
    job->error = errno;
  if (job->stays) {
    /* The caller's thread may end meanwhile, so nothing from here on may fail and set its errno. */
    static const unsigned long by_default[4];
    syscall(SYS_rt_sigaction, SIGCHLD, by_default, NULL, sizeof(unsigned long));
    close_from(0);
    syscall(SYS_wait4, -1, NULL, 0, NULL);
    syscall(SYS_exit, 0);
  }
  return 0;
}

/* The helper must be no child of the program, whose wait() would find it. So a go-between starts it
 * and ends. With no exit signal, that one raises no SIGCHLD and is hidden from wait() too. A
 * subreaper would adopt the orphan, so it stops being one for that moment. Process 1 cannot, so
 * there the go-between stays. Signals are blocked so that neither runs the program's handlers. */
static int start_unseen(gl_spawned *job) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  job->go_between = clone_unseen(go_between, job->stacks[1] + STACK_SIZE,
                                 CLONE_VM | (job->stays ? 0 : CLONE_VFORK), job);
  const int error = job->go_between < 0 ? errno : job->stays ? 0 : job->error;
  if (job->go_between > 0 && !job->stays)
    waitpid(job->go_between, NULL, (int)__WCLONE);
  prctl(PR_SET_CHILD_SUBREAPER, is_subreaper);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

int gl_spawn_rescue(const char *path, const char *folder, int input, gl_spawned **left) {
  gl_spawned *job = calloc(1, sizeof *job);
  if (!job)
    return ENOMEM;
  job->input = input;
  job->stays = getpid() == 1;
  snprintf(job->program, sizeof job->program, "%s", path ? path : "");
  int error = path ? access(path, X_OK) ? errno : 0 : search(folder, job->program) ? 0 : ENOENT;
  if (!error)
    error = start_unseen(job);
  if (!error && job->stays)
    *left = job;
  else
    free(job);
  return error;
}

void gl_spawn_end(gl_spawned *job, int limit_ms) {
  for (; job && limit_ms > 0; limit_ms--) {
    if (waitpid(job->go_between, NULL, WNOHANG | (int)__WCLONE)) {
      free(job);
      return;
    }
    gl_sleep_ns(GL_MILLISECOND);
  }
}
