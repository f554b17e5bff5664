#include "arrow.h"

#include <stdlib.h>

/* Each array owns its memory apart from its parent, because a consumer may move a child out. */
typedef struct storage {
  const void *buffers[3];
  gl_arrow child;
  gl_arrow *children[1];
} storage;

void gl_arrow_release(gl_arrow *array) {
  if (array->release)
    array->release(array);
}

static void release_storage(gl_arrow *array) {
  storage *held = array->private_data;
  for (size_t i = 0; i < GL_COUNT(held->buffers); i++)
    free((void *)held->buffers[i]);
  gl_arrow_release(&held->child);
  free(held);
  array->release = NULL;
}

bool gl_arrow_wrap(gl_arrow *array, size_t length, gl_buffer *buffers, size_t buffer_count) {
  bool failed = false;
  for (size_t i = 0; i < buffer_count; i++)
    failed |= buffers[i].failed;
  storage *held = failed ? NULL : calloc(1, sizeof *held);
  if (!held) {
    for (size_t i = 0; i < buffer_count; i++)
      gl_buffer_free(&buffers[i]);
    gl_arrow_release(array);
    return false;
  }
  for (size_t i = 0; i < buffer_count; i++)
    held->buffers[i] = buffers[i].data;
  held->child = *array;
  held->children[0] = &held->child;
  *array = (gl_arrow){.length = (int64_t)length,
                      .null_count = buffers[0].data ? -1 : 0,
                      .buffer_count = (int64_t)buffer_count,
                      .child_count = held->child.release != NULL,
                      .buffers = held->buffers,
                      .children = held->children,
                      .release = release_storage,
                      .private_data = held};
  return true;
}
