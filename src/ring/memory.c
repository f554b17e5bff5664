#include "ring/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int gl_shared_create(size_t size) {
  /* Past this limit ftruncate would raise SIGXFSZ. */
  struct rlimit limit;
  if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur) {
    errno = EFBIG;
    return -1;
  }
  int descriptor = memfd_create("gpulog", MFD_CLOEXEC);
  if (descriptor >= 0 && ftruncate(descriptor, (off_t)size) != 0) {
    int error = errno;
    close(descriptor);
    errno = error;
    return -1;
  }
  return descriptor;
}

void *gl_shared_map(int descriptor, size_t size) {
  void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return start == MAP_FAILED ? NULL : start;
}

static size_t whole_pages(size_t size) {
  return (size + GL_LARGEST_PAGE - 1) / GL_LARGEST_PAGE * GL_LARGEST_PAGE;
}

int gl_memory_open(gl_memory *memory, gl_shape shape, int descriptor) {
  bool has_control = shape.device == GPULOG_HOST;
  bool has_store = shape.flags & GL_HOST_STORE;
  size_t journal = whole_pages(sizeof(gl_progress));
  size_t control = journal + whole_pages(sizeof(gl_journal));
  size_t mailbox = control + (has_control ? whole_pages(sizeof(gl_control)) : 0);
  size_t behind = mailbox + sizeof(gl_mailbox);
  size_t mirror = !has_store && gl_writers_wait(shape) ? GL_MIRROR_SIZE : 0;
  size_t size = whole_pages(behind + (has_store ? gl_store_size(shape.capacity) : mirror));
  bool is_new = descriptor < 0;
  if (is_new && (descriptor = gl_shared_create(size)) < 0)
    return errno;
  char *start = gl_shared_map(descriptor, size);
  if (!start) {
    int error = errno;
    close(descriptor);
    return error;
  }
  *memory = (gl_memory){.descriptor = descriptor,
                        .size = size,
                        .progress = (gl_progress *)start,
                        .journal = (gl_journal *)(start + journal),
                        .control = has_control ? (gl_control *)(start + control) : NULL,
                        .mailbox = (gl_mailbox *)(start + mailbox),
                        .store = has_store ? start + behind : NULL,
                        .mirror = mirror ? start + behind : NULL};
  if (is_new)
    memory->mailbox->grant.room = shape.room;
  return 0;
}

void gl_control_limits(gl_shape shape, gl_u64 room_and_lag[2]) {
  room_and_lag[0] = gl_writers_wait(shape) ? shape.room : UINT64_MAX;
  room_and_lag[1] = room_and_lag[0] - (shape.flags ? 0 : gl_mirror_lead(shape));
}

gl_binding gl_binding_for(gl_shape shape, gl_control *control, gl_mailbox *mailbox, char *store) {
  return (gl_binding){.control = control,
                      .mailbox = mailbox,
                      .store = shape.flags & GL_HOST_STORE ? (char *)(mailbox + 1) : store,
                      .reciprocal = UINT64_MAX / shape.capacity,
                      .units = (uint32_t)(shape.capacity / GL_UNIT),
                      .is_seen = GL_SEEN,
                      .flags = shape.flags | GL_BOUND};
}

const char *gl_memory_problem(int error) {
  return error == EFBIG ? "it is shared memory, which counts against the limit on a file's size, "
                          "so raise ulimit -f"
                        : strerror(error);
}

void gl_memory_close_descriptor(gl_memory *memory) {
  if (memory->descriptor >= 0)
    close(memory->descriptor);
  memory->descriptor = -1;
}

void gl_memory_close(gl_memory *memory) {
  if (!memory->progress)
    return;
  munmap(memory->progress, memory->size);
  gl_memory_close_descriptor(memory);
  *memory = (gl_memory){0};
}

void gl_copy_live(void *to, const void *from, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = __atomic_load_n((const uint64_t *)((const char *)from + at), __ATOMIC_RELAXED);
    memcpy((char *)to + at, &word, sizeof word);
  }
  /* Each later copy is at least as new as this one. */
  (void)__atomic_load_n((const uint64_t *)from, __ATOMIC_ACQUIRE);
}
