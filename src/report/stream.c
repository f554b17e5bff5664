#include "report/stream.h"

#include "base/descriptor.h"
#include "base/now.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <unistd.h>
#include <wchar.h>

/* The lock only keeps other threads' lines whole. So it is given up after 100 ms in which its
 * holder could have written, and is not waited for again until a thread that did so has seen it
 * free. */
static bool try_to_lock(FILE *stream, int descriptor) {
  static _Atomic(FILE *) hoarded;
  static _Thread_local bool gave_up;
  for (int tries = 0; ftrylockfile(stream); tries++) {
    if (tries == 1000 || hoarded == stream) {
      hoarded = stream;
      gave_up = true;
      return false;
    }
    if (!gl_await(descriptor, POLLOUT, 0))
      tries = 0;
    gl_sleep_ns(GL_MILLISECOND / 10);
  }
  if (gave_up)
    hoarded = NULL;
  gave_up = false;
  return true;
}

int gl_stream_write_unlocked(FILE *stream, const char *bytes, size_t size) {
  errno = 0;
  if (fwrite_unlocked(bytes, 1, size, stream) == size && !fflush_unlocked(stream))
    return 0;
  return errno ? errno : EIO;
}

int gl_stream_write(FILE *stream, const char *bytes, size_t size) {
  const int descriptor = fileno(stream);
  if (descriptor < 0) {
    flockfile(stream);
    int error = gl_stream_write_unlocked(stream, bytes, size);
    funlockfile(stream);
    return error;
  }
  const bool locked = try_to_lock(stream, descriptor);
  struct iovec parts[2] = {{0}, {(char *)bytes, size}};
  /* What cannot seek can block, so there the program's buffer goes out with these bytes. */
  if (locked && __fpending(stream) && fwide(stream, 0) < 0 && lseek(descriptor, 0, SEEK_CUR) < 0) {
    parts[0] = (struct iovec){stream->_IO_write_base, __fpending(stream)};
    __fpurge(stream);
  } else if (locked) {
    fflush_unlocked(stream);
  }
  int error = gl_write_all(descriptor, parts);
  if (locked)
    funlockfile(stream);
  return error;
}
