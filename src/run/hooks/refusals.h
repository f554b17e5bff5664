/* Says why CUDA has refused a kernel, since many programs never look at a launch's error. Others
 * try launches that fail on purpose, so each is reported once, and only the first few. */
#ifndef GL_REFUSALS_H
#define GL_REFUSALS_H

#include "report/history.h"
#include "run/hooks/call.h"

void gl_report_refusal(const gl_call *call, gl_kernel_handle handle, const gl_launch *launch,
                       unsigned shared_bytes, int error);

/* Only for an error that says that the code cannot run on this GPU. `kernel` may be NULL. */
void gl_report_unloadable(const gl_call *call, gl_kernel *kernel, int error);

#endif
