/* What gpulog-run loads into every process. It needs only the C library, and does nothing until
 * the program calls the driver. A program can reach the driver's functions in three ways: through
 * the dynamic linker, dlsym and cuGetProcAddress. Each of them leads here. */
#include "run/hook_list.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

#ifdef __aarch64__
#define OLDEST_GLIBC "GLIBC_2.17"
#else
#define OLDEST_GLIBC "GLIBC_2.2.5"
#endif

enum { NOT_INITIALIZED = 3, LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 }; /* as in cuda.h */

/* The calls that give a program the driver's functions are handled here alone. */
#define CAUGHT(X) GL_HOOKS(X) X(cuGetProcAddress, 11030, , ) X(cuGetProcAddress_v2, 12000, , )

#define NUMBER(symbol, ...) symbol##_number,
#define DECLARE(symbol, ...) EXPORTED gl_driver_function symbol;
#define ROW(symbol, version, ...) {#symbol, version, symbol},
enum { CAUGHT(NUMBER) HOOK_COUNT };
CAUGHT(DECLARE)

static const struct {
  const char *symbol;
  int version;
  gl_driver_function *wrapper;
} hooks[] = {CAUGHT(ROW)};

/* Nothing here takes a lock, since a constructor that holds the loader's may come here too. Two
 * threads that fill in a pointer at once find the same. */
typedef void *lookup(void *handle, const char *name);

static lookup *glibc_dlsym(void) {
  static lookup *_Atomic found;
  if (!found)
    found = (lookup *)dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);
  return found;
}

/* That of a later library that wraps dlsym too, or else glibc's. */
static lookup *later_dlsym(void) {
  static lookup *_Atomic found;
  if (!found)
    found = (lookup *)glibc_dlsym()(RTLD_NEXT, "dlsym");
  return found;
}

static _Thread_local bool is_asking_later __attribute__((tls_model("initial-exec")));

static void *ask_later(void *handle, const char *name) {
  const bool was_asking = is_asking_later;
  is_asking_later = true;
  void *found = later_dlsym()(handle, name);
  is_asking_later = was_asking;
  return found;
}

/* Such a library may come back here for the driver's own function. A hook would lead in a circle.
 */
static bool is_later_library(const void *caller) {
  Dl_info its, callers;
  return is_asking_later ||
         (later_dlsym() != glibc_dlsym() && dladdr((void *)later_dlsym(), &its) &&
          dladdr(caller, &callers) && its.dli_fbase == callers.dli_fbase);
}

static atomic_bool has_driver;

static gl_driver_function *real(int number, int flags) {
  static gl_driver_function *_Atomic found[HOOK_COUNT];
  void *driver = found[number] ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | flags);
  if (driver) {
    found[number] = (gl_driver_function *)ask_later(driver, hooks[number].symbol);
    has_driver = true;
  }
  return found[number];
}

/* A program that links gpulog has it loaded already, and so shares one session with the hooks. */
static gl_hook_entry *library(void) {
  static gl_hook_entry *_Atomic found;
  static atomic_bool has_tried;
  if (has_tried)
    return found;
  void *handle = dlopen(GL_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
  Dl_info own;
  if (!handle && dladdr(hooks, &own)) {
    char path[PATH_MAX];
    const int folder = (int)(basename(own.dli_fname) - own.dli_fname);
    snprintf(path, sizeof path, "%.*s" GL_LIBRARY, folder, own.dli_fname);
    handle = dlopen(path, RTLD_NOW);
  }
  found = handle ? (gl_hook_entry *)glibc_dlsym()(handle, GL_TEXT_OF(GL_HOOK_ENTRY)) : NULL;
  if (!found)
    fprintf(stderr,
            "gpulog: printf stays the built-in one, since this process has no gpulog with "
            "gpulog-run's hooks: %s\n",
            dlerror());
  has_tried = true;
  return found;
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
      *function = (void *)hooks[i].wrapper;
      return;
    }
  }
}

/* ---- Two ways round the hooks, which can only be reported ---- */

static void warn_of_cuda_11(const char *wanted) {
  static atomic_bool told;
  if (strcmp(wanted, "cuLaunchKernel") == 0 && !atomic_exchange(&told, true))
    fputs("gpulog: part of this program has CUDA 11's runtime, which loads code in a way that "
          "gpulog-run cannot see. Any printf in that part stays the built-in one\n",
          stderr);
}

static void warn_if_bypassed(void *unused) {
  void *driver = has_driver ? unused : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  int (*state_of)(int, unsigned *, int *) =
      driver ? ask_later(driver, "cuDevicePrimaryCtxGetState") : NULL;
  int is_active = 0;
  for (int i = 0; state_of && !is_active && !state_of(i, &(unsigned){0}, &is_active);)
    i++;
  if (is_active)
    fputs(
        "gpulog: this program went round gpulog-run to use CUDA, as a library does that is loaded "
        "with RTLD_DEEPBIND. So its printf was the built-in one\n",
        stderr);
}

/* At exit, only a destructor of the thread runs before the driver has shut down. */
__attribute__((constructor)) static void watch_for_bypass(void) {
  int (*at_thread_exit)(void (*)(void *), void *, const void *) =
      glibc_dlsym()(RTLD_DEFAULT, "__cxa_thread_atexit_impl");
  if (at_thread_exit)
    at_thread_exit(warn_if_bypassed, NULL, hooks);
}

/* ---- The calls ---- */

static int forward(int number, void *const words[GL_CALL_WORDS], const void *from) {
  gl_driver_function *function = real(number, 0);
  if (!function)
    return NOT_INITIALIZED;
  if (number < cuGetProcAddress_number)
    return library() ? library()(number, function, words, from)
                     : gl_call_with_words(function, words);
  const char *name = words[0];
  void **found = words[1];
  const int error = gl_call_with_words(function, words);
  if (!error && number == cuGetProcAddress_number)
    warn_of_cuda_11(name);
  if (!error && *found)
    wrap_found(name, found);
  return error;
}

#define DEFINE(symbol, ...)                                                                        \
  int symbol(GL_WORD_PARAMETERS) {                                                                 \
    return forward(symbol##_number, (void *[]){a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10},       \
                   __builtin_return_address(0));                                                   \
  }
CAUGHT(DEFINE)

EXPORTED void (*_Atomic GL_BEFORE_ABORT)(void);

EXPORTED void abort(void) {
  if (GL_BEFORE_ABORT)
    GL_BEFORE_ABORT();
  ((void (*)(void))glibc_dlsym()(RTLD_NEXT, "abort"))();
  __builtin_unreachable();
}

static __attribute__((noinline)) void *find_in(void *handle, const char *name) {
  if (is_later_library(__builtin_return_address(0)))
    return glibc_dlsym()(handle, name);
  void *found = ask_later(handle, name);
  const bool may_be_the_drivers = found && strncmp(name, "cu", 2) == 0;
  for (int i = 0; may_be_the_drivers && i < HOOK_COUNT; i++)
    if (strcmp(name, hooks[i].symbol) == 0 && found == (void *)real(i, RTLD_NOLOAD))
      return (void *)hooks[i].wrapper;
  return found;
}

/* What RTLD_NEXT and RTLD_DEFAULT mean depends on the return address, so dlsym must end in a jump.
 * The build sees to that. */
static lookup *finder_for(const void *handle) {
  return handle == RTLD_NEXT || handle == RTLD_DEFAULT ? glibc_dlsym() : find_in;
}

EXPORTED void *dlsym(void *handle, const char *name) {
  return finder_for(handle)(handle, name);
}

/* An earlier library that wraps dlsym too asks for the next one by one of glibc's versions. The
 * linker drops a name with no version if one with a version has the same address. */
EXPORTED lookup gpulog_run_dlsym;
void *gpulog_run_dlsym(void *handle, const char *name) {
  return finder_for(handle)(handle, name);
}
__asm__(".symver gpulog_run_dlsym, dlsym@" OLDEST_GLIBC "\n"
        ".symver gpulog_run_dlsym, dlsym@GLIBC_2.34");
