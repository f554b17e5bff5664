/* Waits for all children, as a container's first process does. */
#include "support/check.h"

#include <gpulog/gpulog.h>

#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  CHECK_EQUAL(getpid(), 1);
  CHECK_EQUAL(gpulog_init(NULL), GPULOG_OK);
  CHECK_EQUAL(wait(NULL), -1);
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_OK);
  CHECK_EQUAL(waitpid(-1, NULL, WNOHANG | __WALL), -1);
  _exit(0);
}
