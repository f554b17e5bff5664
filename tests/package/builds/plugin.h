/* A shared library that uses gpulog, with a cudart of its own. It is built twice. */
#ifndef TESTS_BUILDS_PLUGIN_H
#define TESTS_BUILDS_PLUGIN_H

#include <gpulog/gpulog.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plugin {
  gpulog_status (*start)(void);
  /* Each thread logs "from left" or "from right". It waits for them, and does not drain. */
  void (*launch)(unsigned threads);
  /* Drains after a launch that is refused. */
  gpulog_status (*launch_too_many)(void);
  gpulog_status (*stop)(void);
} plugin;

extern const plugin left, right;

#ifdef __cplusplus
}
#endif

#endif
