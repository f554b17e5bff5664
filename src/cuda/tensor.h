/* Loads and launches the kernels of gpulog_tensor. The driver must be loaded. */
#ifndef GL_CUDA_TENSOR_H
#define GL_CUDA_TENSOR_H

#include "cuda/machine.h"
#include "tensor/job.h"

/* From then on they count as one of the program's source files. So each later session binds them,
 * and a graph that holds them logs there too. Returns 0 or an error, as a launch does. */
int gl_tensor_load(void);
bool gl_tensor_is_loaded(void);

/* The ordinal of the GPU whose memory has that address, or -1. */
int gl_device_of_address(uintptr_t address);

typedef enum gl_tensor_kernel { GL_SUMMARIZE, GL_LOG_ELEMENTS } gl_tensor_kernel;

int gl_tensor_launch(gl_tensor_kernel kernel, gl_tensor_job *job, int ordinal, CUcontext context,
                     CUstream stream);

#endif
