/* The library's rules for the names of logs, values and kernels. gpulog/_native.py mirrors this. */
#ifndef GL_PYTHON_NAMES_H
#define GL_PYTHON_NAMES_H

#include "record/site.h"

/* Calls `found` with each file that some rank or process may have made of this GPULOG_FILE. */
GPULOG_API void gl_names_find_logs(const char *name, void (*found)(const char *path));

/* Calls `found` with the name of each of the site's values. False if memory ran out. */
GPULOG_API int gl_names_of_values(const gl_site_definition *site, void (*found)(const char *name));

/* Whether --kernel with these globs keeps that kernel. */
GPULOG_API int gl_names_match_kernel(const char *globs, const char *kernel);

#endif
