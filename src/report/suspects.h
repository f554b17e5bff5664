/* The launches of the history, in words. */
#ifndef GL_SUSPECTS_H
#define GL_SUSPECTS_H

#include "report/history.h"

/* Appends details: the launches in their order, with each run of repeats folded and counted. */
void gl_describe_suspects(gl_buffer *out, int ordinal, const char *device);

/* "scale<<<(2, 1, 1), (64, 1, 1), 0>>> at main.cu:12". The file may be NULL. */
void gl_name_launch(gl_buffer *out, const gpulog_private_launch *launch);

#endif
