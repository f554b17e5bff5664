/* What gpulog-run loads into every process. It needs only the C library, and does nothing until
 * the program calls the driver. A program can reach the driver's functions in three ways: through
 * the dynamic linker, dlsym and cuGetProcAddress. Each of them leads here. */
#include "run/hooks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define TEXT_OF(name) TEXT_OF_EXPANDED(name)
#define TEXT_OF_EXPANDED(name) #name

#ifdef __aarch64__
#define OLDEST_GLIBC "GLIBC_2.17"
#else
#define OLDEST_GLIBC "GLIBC_2.2.5"
#endif

enum { NOT_INITIALIZED = 3, LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 }; /* as in cuda.h */

#define ROW(symbol, ...) {#symbol, __VA_ARGS__},
#define NUMBER(symbol, ...) symbol##_number,
#define DECLARE(symbol, ...) EXPORTED gl_driver_function symbol;
#define ADDRESS(symbol, ...) symbol,
enum { GL_HOOKS(NUMBER) HOOK_COUNT };
GL_HOOKS(DECLARE)
static const gl_hook hooks[] = {GL_HOOKS(ROW)};
static gl_driver_function *const wrappers[] = {GL_HOOKS(ADDRESS)};

/* Nothing here takes a lock, since a constructor that holds the loader's may come here too. Two
 * threads that fill in a pointer at once find the same. */
typedef void *lookup(void *handle, const char *name);

static lookup *real_dlsym(void) {
  static lookup *_Atomic found;
  if (!found)
    found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);
  return found;
}

static gl_driver_function *real(int number, int flags) {
  static gl_driver_function *_Atomic found[HOOK_COUNT];
  void *driver = found[number] ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | flags);
  if (driver)
    found[number] = (gl_driver_function *)real_dlsym()(driver, hooks[number].symbol);
  return found[number];
}

typedef int entry_point(gl_call *call);

static int unhooked(gl_call *call) {
  return gl_call_driver(call);
}

/* A program that links gpulog has it loaded already, and so shares one session with the hooks. */
static entry_point *library(void) {
  static entry_point *_Atomic found;
  if (found)
    return found;
  void *handle = dlopen(GL_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
  Dl_info own;
  if (!handle && dladdr(hooks, &own)) {
    char path[PATH_MAX];
    const int folder = (int)(basename(own.dli_fname) - own.dli_fname);
    snprintf(path, sizeof path, "%.*s" GL_LIBRARY, folder, own.dli_fname);
    handle = dlopen(path, RTLD_NOW);
  }
  entry_point *entry = handle ? (entry_point *)real_dlsym()(handle, TEXT_OF(GL_HOOK_ENTRY)) : NULL;
  if (!entry)
    fprintf(stderr,
            "gpulog: printf stays the built-in one, since this process has no gpulog with "
            "gpulog-run's hooks: %s\n",
            dlerror());
  entry = entry ? entry : unhooked;
  found = entry;
  return entry;
}

typedef int finder(const char *name, void **function, int version, uint64_t flags, void *result);

/* gpulog's own way to the driver. That it exists tells the library that it is under gpulog-run. */
EXPORTED finder gpulog_run_find;
int gpulog_run_find(const char *name, void **function, int version, uint64_t flags, void *result) {
  finder *find = (finder *)(void (*)(void))real(cuGetProcAddress_v2_number, 0);
  return find ? find(name, function, version, flags, result) : NOT_INITIALIZED;
}

/* One name stands for several functions. Asking again as for each hook tells which one this is, so
 * a later version with other parameters is never mistaken for it. */
static void wrap_found(const char *name, void **function) {
  const size_t length = strlen(name);
  for (int i = 0; i < HOOK_COUNT; i++) {
    const char *symbol = hooks[i].symbol;
    void *same = NULL;
    if (strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '_') &&
        !gpulog_run_find(name, &same, hooks[i].version,
                         strstr(symbol, "_pt") ? PER_THREAD_STREAM : LEGACY_STREAM, &(int){0}) &&
        same == *function && real(i, 0)) {
      *function = (void *)wrappers[i];
      return;
    }
  }
}

static int forward(int number, gl_call *call) {
  call->hook = &hooks[number];
  if (!(call->real = real(number, 0)))
    return NOT_INITIALIZED;
  if (call->hook->kind != GL_FINDS)
    return library()(call);
  const int error = gl_call_driver(call);
  if (!error && *(void **)call->words[1])
    wrap_found(call->words[0], call->words[1]);
  return error;
}

#define DEFINE(symbol, ...)                                                                        \
  int symbol(GL_WORD_PARAMETERS) {                                                                 \
    return forward(symbol##_number,                                                                \
                   &(gl_call){.words = {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10}});            \
  }
GL_HOOKS(DEFINE)

static __attribute__((noinline)) void *find_in(void *handle, const char *name) {
  void *found = real_dlsym()(handle, name);
  for (int i = 0; found && i < HOOK_COUNT; i++)
    if (strcmp(name, hooks[i].symbol) == 0 && found == (void *)real(i, RTLD_NOLOAD))
      return (void *)wrappers[i];
  return found;
}

/* What RTLD_NEXT and RTLD_DEFAULT mean depends on the return address, so this must end in a jump.
 * The build sees to that. */
EXPORTED void *dlsym(void *handle, const char *name) {
  const bool may_be_the_drivers =
      handle != RTLD_NEXT && handle != RTLD_DEFAULT && name[0] == 'c' && name[1] == 'u';
  return (may_be_the_drivers ? find_in : real_dlsym())(handle, name);
}
