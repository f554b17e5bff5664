#include "file/owner.h"

#include "base/now.h"
#include "file/section.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

gl_owner gl_owner_of(int descriptor) {
  uint8_t bytes[256];
  const ssize_t size = pread(descriptor, bytes, sizeof bytes, 0);
  gl_input start = {bytes, (size_t)GL_MAX(size, 0), false};
  struct utsname system;
  uname(&system);
  gl_get_bytes(&start, GL_HEADER_SIZE);
  const int64_t begun_ns = (int64_t)gl_get_number(&start, INT64_MAX);
  const int id = (int)gl_get_number(&start, INT32_MAX);
  const char *host = gl_get_text(&start);
  return (gl_owner){start.failed || strcmp(host, system.nodename) != 0 ? 0 : id, begun_ns};
}

/* Ids are used again, but not by a process that is older than the log. */
bool gl_owner_lives(gl_owner owner) {
  char text[1024] = {0};
  snprintf(text, sizeof text, "/proc/%d/stat", owner.id);
  const int descriptor = open(text, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return false;
  const char *field = read(descriptor, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
  close(descriptor);
  /* After its name comes its state, and 19 fields later its start, in ticks since the boot. */
  for (int i = 0; field && i < 20; i++)
    field = !i && field[2] == 'Z' ? NULL : strchr(field + 1, ' ');
  if (!field)
    return false;
  const int64_t started_ns = gl_clock_ns(CLOCK_REALTIME) - gl_clock_ns(CLOCK_BOOTTIME) +
                             strtoll(field, NULL, 10) * (GL_SECOND / sysconf(_SC_CLK_TCK));
  return started_ns - GL_SECOND <= owner.begun_ns;
}
