/* GPULOG_TIMEOUT for the program's own calls. The report comes while the call still waits. */
#ifndef GL_WATCH_H
#define GL_WATCH_H

#include "run/hooks/call.h"

/* As gl_call_driver, for a call that may wait for the GPU. */
int gl_call_with_watch(const gl_call *call);

/* After a query of that stream or event. A program that polls is late if it stays busy. */
void gl_watch_poll(const gl_call *call, const void *handle, bool is_busy);

#endif
