#include "base/descriptor.h"

#include "base/buffer.h"
#include "base/now.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

gl_kept gl_keep(int descriptor) {
  struct stat file;
  return fstat(descriptor, &file) ? (gl_kept){.number = -1}
                                  : (gl_kept){descriptor, file.st_dev, file.st_ino};
}

int gl_kept_number(gl_kept kept) {
  gl_kept now = gl_keep(kept.number);
  return now.device == kept.device && now.inode == kept.inode ? now.number : -1;
}

bool gl_await(int descriptor, short events, int limit_ms) {
  const int64_t end = gl_now_ns() / GL_MILLISECOND + limit_ms;
  struct pollfd wanted = {.fd = descriptor, .events = events};
  int found = 0;
  while ((found = poll(&wanted, 1, limit_ms)) < 0 && errno == EINTR)
    if (limit_ms > 0)
      limit_ms = (int)GL_MAX(end - gl_now_ns() / GL_MILLISECOND, 0);
  return found > 0;
}

bool gl_can_fill_up(int descriptor) {
  return lseek(descriptor, 0, SEEK_CUR) < 0 && errno == ESPIPE &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

int gl_write_all(int descriptor, struct iovec parts[2]) {
  while (parts[0].iov_len || parts[1].iov_len) {
    ssize_t written = writev(descriptor, parts, 2);
    if (written < 0 && errno != EINTR && !(errno == EAGAIN && gl_await(descriptor, POLLOUT, -1)))
      return errno;
    for (int i = 0; i < 2 && written > 0; i++) {
      size_t done = GL_MIN((size_t)written, parts[i].iov_len);
      parts[i].iov_base = (char *)parts[i].iov_base + done;
      parts[i].iov_len -= done;
      written -= (ssize_t)done;
    }
  }
  return 0;
}

const char *gl_temporary_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : "/tmp";
}

int gl_temporary_file(void) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/gpulog-XXXXXX", gl_temporary_folder());
  const int descriptor = mkostemp(path, O_CLOEXEC);
  if (descriptor >= 0)
    unlink(path);
  return descriptor;
}

/* They are opened the wrong way round, so that using them fails as it did. */
void gl_plug_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    if (fcntl(stream, F_GETFD) >= 0)
      continue;
    int plug = open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    if (plug > STDERR_FILENO)
      close(plug);
  }
}
