#include "report/kernels.h"

#include "base/map.h"
#include "base/thread.h"

#include <dlfcn.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map by_symbol;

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

gl_kernels gl_kernels_in_graphs(void) {
  gl_kernels found = {0};
  gl_lock(&lock);
  GL_EACH_VALUE (gl_kernel, kernel, &by_symbol)
    if (kernel->in_graph)
      (void)gl_push(&found, kernel);
  gl_unlock(&lock);
  return found;
}
