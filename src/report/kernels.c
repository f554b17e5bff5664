#include "report/kernels.h"

#include "base/map.h"
#include "base/thread.h"

#include <dlfcn.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map by_symbol;
static gl_buffer names; /* as a journal has them */

gl_kernel *gl_kernel_called(const char *symbol) {
  gl_lock(&lock);
  gl_kernel *kernel = gl_map_put(&by_symbol, gl_text_key(symbol), sizeof *kernel);
  if (kernel && !kernel->symbol)
    kernel->symbol = gl_map_key(kernel);
  gl_unlock(&lock);
  return kernel;
}

/* The result and the parameters are left out. */
static char *demangled(const char *symbol) {
  void *library = strncmp(symbol, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
  char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
  *(void **)&demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
  char *name = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
  if (!name)
    return NULL;
  char *end = strchr(name, '\0');
  for (int depth = 0; end > name && (depth || end[-1] == ')');) {
    end--;
    depth += (*end == ')') - (*end == '(');
    if (!depth)
      break;
  }
  *end = '\0';
  const size_t skipped = strncmp(name, "void ", 5) == 0 ? 5 : 0;
  return memmove(name, name + skipped, (size_t)(end - name) - skipped + 1);
}

const char *gl_kernel_name(gl_kernel *kernel) {
  char *name = __atomic_load_n(&kernel->name, __ATOMIC_ACQUIRE);
  char *made = name ? NULL : demangled(kernel->symbol);
  if (made && __atomic_compare_exchange_n(&kernel->name, &name, made, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE))
    return made;
  free(made);
  return name ? name : kernel->symbol;
}

uint32_t gl_kernel_number(gl_kernel *kernel) {
  const char *name = gl_kernel_name(kernel);
  const size_t size = strlen(name) / 8 * 8 + 8;
  gl_lock(&lock);
  const size_t at = GL_MAX(names.size, 8);
  if (!kernel->number && size <= GL_MAX_SITE_TEXT && at + size <= GL_KERNEL_NAMES &&
      gl_buffer_reserve(&names, 8 + size)) {
    memset(names.data + names.size, 0, 8 + size);
    stpcpy(names.data + at, name);
    names.size = at + size;
    kernel->number = (uint32_t)(at / 8);
  }
  const uint32_t number = kernel->number;
  gl_unlock(&lock);
  return number;
}

void gl_kernels_tell(gl_journal *journal) {
  gl_lock(&lock);
  gl_journal_learn_kernels(journal, names.data, (uint32_t)names.size);
  gl_unlock(&lock);
}

gl_kernels gl_kernels_in_graphs(void) {
  gl_kernels found = {0};
  gl_lock(&lock);
  GL_EACH_VALUE (gl_kernel, kernel, &by_symbol)
    if (kernel->in_graph)
      (void)gl_push(&found, kernel);
  gl_unlock(&lock);
  return found;
}
