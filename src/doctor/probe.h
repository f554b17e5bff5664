/* The doctor's kernels. */
#ifndef GL_PROBE_H
#define GL_PROBE_H

#include <gpulog/gpulog.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GL_PROBE_THREADS = 64 };

/* Each thread logs the square of its number, on the current device. Then it is drained. */
gpulog_status gl_run_probe(void);

/* One thread prints "42 words" with the built-in printf. */
void gl_print_probe(void);

#ifdef __cplusplus
}
#endif

#endif
