#include "cuda/hooks/launches.h"

#include "base/thread.h"
#include "cuda/capture.h"
#include "runtime/marks.h"

#include <search.h>
#include <stdlib.h>

typedef struct named {
  const void *handle;
  gl_kernel *kernel;
} named;

/* A handle that comes back for another kernel is named again before it can be launched. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *handles; /* a tree */

atomic_bool gl_some_graph_may_log;

static int by_handle(const void *a, const void *b) {
  const uintptr_t first = (uintptr_t)((const named *)a)->handle;
  const uintptr_t second = (uintptr_t)((const named *)b)->handle;
  return (first > second) - (first < second);
}

gl_kernel *gl_kernel_behind(const void *handle) {
  gl_lock(&lock);
  named *const *node = tfind(&(named){.handle = handle}, &handles, by_handle);
  gl_kernel *found = node ? (*node)->kernel : NULL;
  gl_unlock(&lock);
  return found;
}

static void remember(const void *handle, gl_kernel *kernel) {
  named *made = malloc(sizeof *made);
  named wanted = {handle, kernel};
  gl_lock(&lock);
  named *const *node = made ? tsearch(memcpy(made, &wanted, sizeof wanted), &handles, by_handle)
                            : tfind(&wanted, &handles, by_handle);
  if (node)
    (*node)->kernel = kernel;
  if (!node || *node != made)
    free(made);
  gl_unlock(&lock);
}

void gl_name_handle(const void *handle, const char *symbol) {
  remember(handle, gl_kernel_called(symbol));
}

void gl_alias_handle(const void *handle, const void *known) {
  remember(handle, gl_kernel_behind(known));
}

/* Each launch that may log passes here, so none can come between a note and its kernel. One in a
 * capture gets its notes when the graph is instantiated. */
int gl_launch_with_notes(const gl_call *call, const void *handle, CUstream stream, bool overlaps) {
  gl_kernel *kernel = handle ? gl_kernel_behind(handle) : NULL;
  if (gl_driver_load() || (stream != CU_STREAM_LEGACY && gl_stream_is_capturing(stream)))
    return gl_call_driver(call);
  if (kernel || !handle)
    gl_kernel_launched(kernel, gl_current_device(),
                       stream == CU_STREAM_PER_THREAD ? GL_ANY_STREAM : stream);
  gl_note_call note;
  const bool logs = handle ? !kernel || kernel->logs : gl_some_graph_may_log;
  if (!logs || !gl_note_for_launch(kernel, stream, true, &note) || !gl_launch_lock(note.context))
    return gl_call_driver(call);
  if ((kernel || !handle) && !overlaps)
    gl_note_launch_on(&note, stream);
  const int error = gl_call_driver(call);
  gl_launch_unlock(note.context);
  return error;
}
