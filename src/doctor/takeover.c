#include "doctor/takeover.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void gl_try_takeover(gl_buffer *out, int ordinal) {
  char self[PATH_MAX];
  char command[200];
  /* The shell gets the path as a variable, so that no name needs quoting. */
  snprintf(command, sizeof command,
           "exec \"${DOCTOR%%/*}/gpulog-run\" --prefix --pattern 'taken {message}' \"$DOCTOR\" %s "
           "%d 2>&1",
           GL_PRINT_FLAG, ordinal);
  FILE *child = realpath("/proc/self/exe", self) && !setenv("DOCTOR", self, 1)
                    ? popen(command, "re") /* NOLINT(cert-env33-c): the command is fixed. */
                    : NULL;
  if (!child) {
    gl_buffer_printf(out, "  gpulog-run: cannot be tried: %s", strerror(errno));
    return;
  }
  char said[1024] = "";
  const size_t size = fread(said, 1, sizeof said - 1, child);
  const int status = pclose(child);
  if (!status && strcmp(said, "taken 42 words\n") == 0)
    gl_buffer_printf(out, "  gpulog-run: works; it took over a kernel's printf");
  else if (WIFSIGNALED(status))
    gl_buffer_printf(out, "  gpulog-run: does not work; a program under it died: %s",
                     strsignal(WTERMSIG(status)));
  else
    gl_buffer_printf(out, "  gpulog-run: does not work; a program under it said: %.*s",
                     (int)(size - (size && said[size - 1] == '\n')), said);
}
