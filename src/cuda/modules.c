#include "cuda/modules.h"

#include "base/thread.h"
#include "report/report.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct entry {
  const gpulog_private_module *module;
  uint64_t number;
  unsigned users;
  bool is_seen;
  struct entry *next;
} entry;

/* Constructors take this lock under the loader's, and CUDA calls may take the loader's. So it is
 * never held across one: an entry that is in use is pinned instead. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unpinned = PTHREAD_COND_INITIALIZER;
static entry *first;
static atomic_uint_least64_t latest;
static char unloaded_unseen[256];

void gl_modules_add(const gpulog_private_module *module) {
  entry *added = malloc(sizeof *added);
  if (!added) {
    gl_warn("out of memory: the kernels of %s will not log", module->file);
    return;
  }
  gl_lock(&lock);
  entry **end = &first;
  while (*end)
    end = &(*end)->next;
  *added = (entry){.module = module, .number = ++latest};
  *end = added;
  gl_unlock(&lock);
}

static entry **link_to(const gpulog_private_module *module) {
  entry **link = &first;
  while (*link && (*link)->module != module)
    link = &(*link)->next;
  return link;
}

void gpulog_private_remove_module(const gpulog_private_module *module) {
  /* A signal handler has called exit, and this very thread may hold the lock or the entry. */
  if (gl_held && !gl_in_callback)
    return;
  gl_lock(&lock);
  entry *removed = *link_to(module);
  while (removed && removed->users)
    pthread_cond_wait(&unpinned, &lock);
  if (removed) {
    if (!removed->is_seen)
      snprintf(unloaded_unseen, sizeof unloaded_unseen, "%s", module->file);
    *link_to(module) = removed->next;
  }
  gl_unlock(&lock);
  free(removed);
}

uint64_t gl_modules_latest(void) {
  return latest;
}

/* A pin counts as held, in place of the lock. */
static void pin_and_unlock(entry *used) {
  used->users++;
  pthread_mutex_unlock(&lock);
}

static void lock_and_unpin(entry *used) {
  pthread_mutex_lock(&lock);
  if (!--used->users)
    pthread_cond_broadcast(&unpinned);
}

void gl_modules_each(uint64_t after, uint64_t last, gl_module_visit *visit, void *context) {
  gl_lock(&lock);
  for (entry *at = first; at; at = at->next) {
    if (at->number <= after || at->number > last)
      continue;
    pin_and_unlock(at);
    visit(at->module, at->number, context);
    lock_and_unpin(at);
  }
  gl_unlock(&lock);
}

int gl_module_locate(const gpulog_private_module *module, CUcontext context, gl_variables *found) {
  void *binding = NULL, *early = NULL;
  GL_VISIT(context);
  /* In another context it would find other addresses. */
  const int error = visit.error ? visit.error : module->locate(&binding, &early);
  *found = (gl_variables){(CUdeviceptr)binding, (CUdeviceptr)early};
  return error;
}

static size_t take_from(gpulog_runtime runtime, int errors[GL_MAX_PENDING], size_t count) {
  const int unloading = 4;
  int error = runtime ? ((int (*)(void))runtime)() : 0;
  for (size_t i = 0; i < count; i++)
    if (errors[i] == error)
      return count;
  if (error && error != unloading)
    errors[count++] = error;
  return count;
}

size_t gl_take_pending_errors(gpulog_runtime own, int errors[GL_MAX_PENDING]) {
  size_t count = take_from(own, errors, 0);
  /* A library's files come together, so this asks each copy about once. */
  gpulog_runtime previous = own;
  gl_lock(&lock);
  for (entry *at = first; at && count < GL_MAX_PENDING; at = at->next) {
    gpulog_runtime runtime = at->module->runtime;
    if (runtime == previous || runtime == own)
      continue;
    previous = runtime;
    pin_and_unlock(at);
    count = take_from(runtime, errors, count);
    lock_and_unpin(at);
  }
  gl_unlock(&lock);
  return count;
}

static bool same_architectures(const entry *a, const entry *b) {
  return strcmp(a->module->architectures, b->module->architectures) == 0;
}

static void describe_kind(gl_buffer *out, const entry *example) {
  size_t others = 0;
  for (const entry *at = example->next; at; at = at->next)
    others += same_architectures(at, example);
  gl_buffer_printf(out, "\n  built for:");
  char *end = NULL;
  const char *list = example->module->architectures;
  for (long number; (number = strtol(list, &end, 10)); list = end + strspn(end, ", "))
    gl_buffer_printf(out, " compute_%ld", number / 10);
  gl_buffer_printf(out, ", in %s", basename(example->module->file));
  if (others)
    gl_buffer_printf(out, " and %zu more of the files that log", others);
}

void gl_modules_built_for(gl_buffer *out) {
  gl_lock(&lock);
  for (const entry *at = first; at; at = at->next) {
    const entry *example = first;
    while (!same_architectures(example, at))
      example = example->next;
    if (example == at && *at->module->architectures)
      describe_kind(out, at);
  }
  gl_unlock(&lock);
}

void gl_modules_seen(const gpulog_private_module *module) {
  gl_lock(&lock);
  entry *found = *link_to(module);
  if (found)
    found->is_seen = true;
  gl_unlock(&lock);
}

void gl_modules_take_unseen(gl_buffer *out) {
  gl_lock(&lock);
  gl_buffer_printf(out, "%s", unloaded_unseen);
  unloaded_unseen[0] = '\0';
  gl_unlock(&lock);
}

void gl_modules_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  pthread_cond_init(&unpinned, NULL);
  for (entry *at = first; at; at = at->next)
    at->users = 0;
}
