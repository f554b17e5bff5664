/* Points the program's kernels at a station's ring, and finds those that logged while they were
 * not. The session's binding lock serializes these calls. */
#ifndef GL_BINDING_H
#define GL_BINDING_H

#include "runtime/settings.h"
#include "runtime/station.h"

/* Why code was not bound when it logged. */
typedef enum gl_lapse { GL_BEFORE_INIT, GL_LOADED_LATE, GL_NOT_COVERED, GL_AFTER_RESET } gl_lapse;

/* Where one module keeps its two variables. */
typedef struct gl_slot {
  CUdeviceptr binding, missed;
} gl_slot;

/* These return 0 or a cudaError_t. The first binds the modules that have come since its last
 * call, and warns of any that it cannot. */
int gl_bind_modules(gl_station *station, const gl_filters *filters, gl_lapse lapse);
int gl_bind_slot(gl_station *station, const gl_filters *filters, gl_slot slot, gl_lapse lapse);
int gl_bind_filters(gl_station *station, const gl_filters *filters);

/* Kernels that start after this log nothing. */
void gl_unbind(gl_station *station, const gl_filters *filters);

/* Warns if kernels have logged on a device that has no station. It makes no context there. */
void gl_check_uncovered(int ordinal, const gl_filters *filters);

#endif
