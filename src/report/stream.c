#include "report/stream.h"

#include "base/descriptor.h"
#include "base/now.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio_ext.h>

/* The lock only keeps other threads' lines whole. So it is given up after 100 ms, and is not waited
 * for again until it has been seen free. */
static bool try_to_lock(FILE *stream) {
  static _Atomic(FILE *) hoarded;
  for (int tries = 0; ftrylockfile(stream); tries++) {
    if (tries == 1000 || hoarded == stream) {
      hoarded = stream;
      return false;
    }
    gl_sleep_ns(GL_MILLISECOND / 10);
  }
  hoarded = NULL;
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
  const bool locked = try_to_lock(stream);
  /* A pipe that has any room has enough for stdio's buffer, so no signal finds the flush blocked.
   */
  if (locked && __fpending(stream))
    gl_await(descriptor, POLLOUT, -1);
  if (locked)
    fflush_unlocked(stream);
  int error = gl_write_all(descriptor, (struct iovec[]){{(char *)bytes, size}, {0}});
  if (locked)
    funlockfile(stream);
  return error;
}
