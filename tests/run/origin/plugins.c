/* Loads each library in turn, launches from it and unloads it. Then runs the last argument as a
 * command, and only then prints the callers. */
#include "driver.h"
#include "support/check.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
  const void *callers[8];
  for (int i = 1; i < argc - 1; i++) {
    void *plugin = dlopen(argv[i], RTLD_NOW);
    CHECK(plugin);
    const void *(*run)(void);
    *(void **)&run = dlsym(plugin, "run");
    callers[i] = run();
    dlclose(plugin);
  }
  unsetenv("LD_PRELOAD"); /* a shell cannot run under ThreadSanitizer */
  CHECK(system(argv[argc - 1]) == 0);
  for (int i = 1; i < argc - 1; i++)
    puts(describe(callers[i]));
  return 0;
}
