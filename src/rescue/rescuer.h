/* The library's end of the talk with gpulog-rescue. Any thread may make these calls. All but the
 * first take NULL for a helper that is not running, and then do nothing. */
#ifndef GL_RESCUER_H
#define GL_RESCUER_H

#include "cuda/gpu.h"
#include "rescue/channel.h"
#include "settings/settings.h"

#include <stdio.h>

typedef struct gl_rescuer gl_rescuer;

/* The arguments are gl_spawn_rescue's. NULL, with a `problem`, if it could not be started. */
gl_rescuer *gl_rescuer_start(const char *path, const char *folder, const char **problem);

/* With GL_GOODBYE it returns once the helper has let go of everything. With a later request that
 * keeps the rings instead, and reads them when the program has ended; false if it cannot. Free it
 * once no thread uses it. */
bool gl_rescuer_dismiss(gl_rescuer *rescuer, gl_request farewell);
void gl_rescuer_after_fork(gl_rescuer *rescuer);

/* The host's ring must be added first, with no descriptor. */
gl_second_reader gl_rescuer_as_reader(gl_rescuer *rescuer);

void gl_rescuer_add_spool(gl_rescuer *rescuer, const gl_ring *ring, int spool);

/* Where it writes after the program's end. `log` and `pattern` may be "". */
void gl_rescuer_set_output(gl_rescuer *rescuer, FILE *text, const char *log, const char *pattern,
                           bool prefix);
/* It keeps the log's descriptor, and so its lock, until then. */
void gl_rescuer_hold(void *rescuer, int log_descriptor);
void gl_rescuer_configure(gl_rescuer *rescuer, gl_at_delivery settings);

#endif
