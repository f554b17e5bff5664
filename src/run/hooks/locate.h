/* GPULOG_LOCATE. The driver stops the GPU at a fault, or when asked, and writes a core dump into a
 * file in memory. Then it calls abort, where gpulog reads the dump, reports and ends the process.
 *
 * The driver can be told not to abort, but then it swallows the fault: later kernels run, and every
 * call succeeds. */
#ifndef GL_LOCATE_H
#define GL_LOCATE_H

#include <stdatomic.h>

/* Whether the driver has agreed to write dumps. */
extern atomic_bool gl_locates;

/* Once the GPU has been stopped, no call may tell the program that its work has succeeded. */
void gl_wait_if_ending(void);

#endif
