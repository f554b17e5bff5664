/* Saves early records that no drain has taken, before an exit, a failed assert, a reset or an
 * unload destroys them. */
#ifndef GL_SESSION_EARLY_H
#define GL_SESSION_EARLY_H

#include <gpulog/gpulog.h>

/* For the Python package, before CuPy unloads its modules at exit. */
GPULOG_API void gpulog_private_save_early_records(void);

/* For a program that may have no source file with gpulog.cuh. CUDA must have started. */
void gl_save_early_records_at_exit(void);

#endif
