/* The doctor's kernel. */
#ifndef GL_PROBE_H
#define GL_PROBE_H

#include <gpulog/gpulog.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GL_PROBE_THREADS = 64 };

/* Each thread logs the square of its number, on the current device. Then it is drained. */
gpulog_status gl_run_probe(void);

#ifdef __cplusplus
}
#endif

#endif
