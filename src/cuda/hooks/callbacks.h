/* The built-in printf has printed before a stream's callback runs. */
#ifndef GL_HOOK_CALLBACKS_H
#define GL_HOOK_CALLBACKS_H

#include "cuda/machine.h"
#include "run/hooks.h"

/* Makes the call, which adds a callback to `stream`. */
int gl_add_callback(gl_call *call, CUstream stream);

#endif
