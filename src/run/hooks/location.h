/* Puts the driver's core dump into words. */
#ifndef GL_LOCATION_H
#define GL_LOCATION_H

#include "run/image/dump.h"

/* Appends details: where a kernel has failed, or else where each running kernel's warps are.
 * `problem` is what gl_dump_read has returned. */
void gl_describe_dump(gl_buffer *out, const gl_dump *dump, const char *problem);

#endif
