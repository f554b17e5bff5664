/* What gpulog-doctor asks of the CUDA runtime. The library itself must not: the runtime keeps the
 * program's current device and pending error. */
#ifndef GL_SURVEY_H
#define GL_SURVEY_H

#include "base/buffer.h"

void gl_survey_versions(gl_buffer *out);
void gl_survey_device(gl_buffer *out, int ordinal);

/* These return 0 or an error. */
int gl_survey_count(int *devices);
int gl_survey_choose(int ordinal);
int gl_survey_wait(void);

#endif
