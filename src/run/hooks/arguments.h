/* A kernel's arguments tell its launches apart: a core dump has them, and so has the history. */
#ifndef GL_ARGUMENTS_H
#define GL_ARGUMENTS_H

#include "report/history.h"
#include "run/image/bytes.h"

/* Where a kernel's parameters lie. Each distinct one lasts for good. */
typedef struct gl_parameters gl_parameters;

/* For a CUfunction or a CUkernel. NULL if the driver does not tell, as before CUDA 12.4. */
const gl_parameters *gl_parameters_of(void *handle);

/* `arguments` has each one's address. With either NULL, the launch's stay unknown. */
void gl_keep_arguments(gl_launch *launch, const gl_parameters *parameters, void *const *arguments);

/* False only if the launch surely had other arguments than these, as they lie on the GPU. */
bool gl_may_have_arguments(const gl_launch *launch, gl_bytes arguments);

#endif
