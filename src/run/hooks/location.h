/* Puts the driver's core dump into words. */
#ifndef GL_LOCATION_H
#define GL_LOCATION_H

#include "run/image/bytes.h"

/* Appends details: where a kernel has failed, or else where each running kernel's warps are.
 * Returns the error that the program would have got, as far as the dump tells. */
int gl_describe_dump(gl_buffer *out, gl_bytes file);

#endif
