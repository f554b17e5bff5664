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
static launcher *real_launch;

static int launch(void *f, int a, int b, int c, int x, int y, int z, int shared, void *stream,
                  void *arguments, void *extra) {
  fputs("neighbour\n", stderr);
  return real_launch(f, a, b, c, x, y, z, shared, stream, arguments, extra);
}

void *dlsym(void *handle, const char *name) {
  void *(*real)(void *, const char *) = dlvsym(FROM, "dlsym", VERSION);
  void *found = real(handle, name);
  if (!found || strcmp(name, "cuLaunchKernel") != 0)
    return found;
  real_launch = found;
  return launch;
}
