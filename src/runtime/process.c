#include "runtime/process.h"

#include "runtime/modules.h"
#include "runtime/report.h"
#include "runtime/stop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void in_forked_child(void) {
  gl_session_after_fork();
  gl_modules_after_fork();
  gl_report_after_fork();
}

/* A ring or the log would get the free number, and then the program's output. These are opened the
 * wrong way round, so that using them fails as it did. */
static void plug_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    if (fcntl(stream, F_GETFD) >= 0)
      continue;
    int plug = open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    if (plug > STDERR_FILENO)
      close(plug);
  }
}

void gl_watch_process(void) {
  static atomic_bool watching;
  static atomic_bool watching_since_cuda;
  plug_closed_streams();
  bool first = !atomic_exchange(&watching, true);
  if (first)
    pthread_atfork(NULL, NULL, in_forked_child);
  /* Handlers run last to first, and this one must come before the driver's. */
  if ((gl_driver_loaded() && !atomic_exchange(&watching_since_cuda, true)) || first)
    atexit(gl_end_at_exit);
}
