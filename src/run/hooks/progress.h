/* How far each stream had got when the GPU was stopped. One kernel may be launched from two lines
 * with the same arguments. So with GPULOG_LOCATE, whenever a kernel's caller changes, the stream
 * first writes a number to host memory: a checkpoint. */
#ifndef GL_PROGRESS_H
#define GL_PROGRESS_H

#include "report/history.h"

#include <cuda.h>

/* Just before a launch that is not captured. */
void gl_add_checkpoint(gl_launch *launch, CUstream stream);

/* Whether checkpoints show that the list's launch at `index` had ended, or had not begun. */
bool gl_is_ruled_out(const gl_launch_list *list, size_t index);

#endif
