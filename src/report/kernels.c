#include "report/kernels.h"

#include "base/map.h"
#include "base/thread.h"

#include <dlfcn.h>
#include <stdlib.h>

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

/* Returns the text's number, or 0 if the names would then take more than `room`. */
static uint32_t add_name(const char *text, size_t room) {
  const size_t size = strlen(text) / 8 * 8 + 8;
  const size_t at = GL_MAX(names.size, 8);
  if (size > GL_MAX_SITE_TEXT || at + size > room || !gl_buffer_reserve(&names, 8 + size))
    return 0;
  memset(names.data + names.size, 0, 8 + size);
  stpcpy(names.data + at, text);
  names.size = at + size;
  return (uint32_t)(at / 8);
}

uint32_t gl_kernel_number(gl_kernel *kernel) {
  const char *name = gl_kernel_name(kernel);
  gl_lock(&lock);
  if (!kernel->number)
    kernel->number = add_name(name, GL_KERNEL_NAMES);
  const uint32_t number = kernel->number;
  gl_unlock(&lock);
  return number;
}

/* Calls leave half of the room to kernels. */
uint32_t gl_call_number(uint32_t kernel, const char *file, uint32_t line, const char *function) {
  static gl_map numbers;
  gl_buffer text = {0};
  gl_journal_spell_call(&text, (gl_named_call){kernel, line, file, function});
  gl_lock(&lock);
  uint32_t *kept = text.failed ? NULL : gl_map_put(&numbers, gl_text_key(text.data), sizeof *kept);
  if (kept && !*kept)
    *kept = add_name(text.data, GL_KERNEL_NAMES / 2);
  const uint32_t number = kept && *kept ? *kept : kernel;
  gl_unlock(&lock);
  gl_buffer_free(&text);
  return number;
}

void gl_kernels_tell(gl_journal *journal) {
  gl_lock(&lock);
  gl_journal_learn_kernels(journal, names.data, (uint32_t)names.size);
  gl_unlock(&lock);
}
