/* Reads early buffers: what kernels logged while their code was not bound to a ring. */
#ifndef GL_CUDA_EARLY_H
#define GL_CUDA_EARLY_H

#include "cuda/gpu.h"
#include "settings/settings.h"

/* Gives the GPU's ring what is new in the buffer at `early`, as far as it is finished and passes
 * the filters. `too_old` grows by the records from before the filters' start. Kernels may be
 * running. Returns 0 or an error. The caller serializes the calls for one GPU. */
int gl_take_early(gl_gpu *gpu, CUdeviceptr early, const gl_filters *filters, uint64_t *too_old);

/* Makes room again in a buffer that has been used. No kernel may be writing it. */
int gl_clear_early(const gl_device *device, CUdeviceptr early);

/* Whether any known code has early records on this device, in its primary context or the current
 * one. It makes no context. Unless `limit_ns` is 0, it first waits that long at most for kernels.
 * `error` gets why it cannot tell, or 0. */
bool gl_has_early_records(int ordinal, int64_t limit_ns, int *error);

#endif
