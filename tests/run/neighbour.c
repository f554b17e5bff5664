/* Another preloaded library that wraps dlsym, as those that share or limit a GPU do. It finds the
 * real one from FROM, and says when a launch passes through it. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef __aarch64__
#define VERSION "GLIBC_2.17"
#else
#define VERSION "GLIBC_2.2.5"
#endif

typedef int launcher(void *, int, int, int, int, int, int, int, void *, void *, void *);

static void *find(void *handle, const char *name) {
  void *(*real)(void *, const char *) = dlvsym(FROM, "dlsym", VERSION);
  return real(handle, name);
}

static int launch(void *f, int a, int b, int c, int x, int y, int z, int shared, void *stream,
                  void *arguments, void *extra) {
  fputs("neighbour\n", stderr);
  launcher *real = find(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
  return real(f, a, b, c, x, y, z, shared, stream, arguments, extra);
}

void *dlsym(void *handle, const char *name) {
  void *found = find(handle, name);
  return found && strcmp(name, "cuLaunchKernel") == 0 ? (void *)launch : found;
}
