/* The library's rules for the names of logs, for a reader. gpulog/_native.py mirrors this. */
#ifndef GL_PYTHON_NAMES_H
#define GL_PYTHON_NAMES_H

#include <gpulog/record.h>

/* Calls `found` with each file that some rank or process may have made of this GPULOG_FILE. */
GPULOG_API void gl_names_find_logs(const char *name, void (*found)(const char *path));

#endif
