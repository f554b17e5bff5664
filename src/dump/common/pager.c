#include "dump/common/console.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void page(const char *command, int input, pid_t worker) {
  /* Until there is something to show, the terminal is the worker's, for its progress. */
  poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, -1);
  /* Quit if it fits on one screen, let colours through, and leave the text there. */
  setenv("LESS", "FRX", 0);
  signal(SIGPIPE, SIG_DFL);
  dup2(input, STDIN_FILENO);
  const int paged = system(command); // NOLINT(cert-env33-c): PAGER is a command for the shell
  /* The reader may have left early. */
  kill(worker, SIGTERM);
  int status = 0;
  waitpid(worker, &status, 0);
  if (WIFEXITED(paged) && WEXITSTATUS(paged) == 127)
    console_fail("cannot run the pager '%s'; set PAGER, or give --no-pager", command);
  _exit(WIFEXITED(status)             ? WEXITSTATUS(status)
        : WTERMSIG(status) == SIGTERM ? 0
                                      : 128 + WTERMSIG(status));
}

void start_pager(void) {
  const char *command = getenv("PAGER");
  const char *terminal = getenv("TERM");
  if (!command && terminal && strcmp(terminal, "dumb") != 0)
    command = "if command -v less >/dev/null; then less; else cat; fi";
  int ends[2];
  if (!command || !*command || !isatty(STDOUT_FILENO) || pipe2(ends, O_CLOEXEC))
    return;
  const pid_t worker = fork();
  if (worker > 0) {
    close(ends[1]);
    page(command, ends[0], worker);
  }
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(ends[1], STDOUT_FILENO);
    /* Notes would be lost behind the pager's screen. */
    if (isatty(STDERR_FILENO))
      dup2(ends[1], STDERR_FILENO);
  }
  close(ends[0]);
  close(ends[1]);
}
