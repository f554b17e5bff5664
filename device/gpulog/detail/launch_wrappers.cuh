// Has this file's kernels bound before it launches one. gpulog/wrappers.h says how wrappers work.
#ifndef GPULOG_DETAIL_LAUNCH_WRAPPERS_CUH
#define GPULOG_DETAIL_LAUNCH_WRAPPERS_CUH

#pragma GCC system_header

#ifdef __CUDACC_RDC__
#define GPULOG_IS_LINKED 1
#else
#define GPULOG_IS_LINKED 0
#endif

#ifdef GPULOG_PROGRAMS
#define GPULOG_ANY_PROGRAMS GPULOG_PROGRAMS
#else
#define GPULOG_ANY_PROGRAMS nullptr
#endif

#define GPULOG_AROUND_LAUNCH(name, arguments, ...)                                                 \
  GPULOG_AROUND cudaError_t(name)(__VA_ARGS__) {                                                   \
    cudaError_t (*volatile gpulog_call)(__VA_ARGS__) = name;                                       \
    gpulog_private_before_kernel(&gpulog_this_file.module, GPULOG_IS_LINKED, GPULOG_ANY_PROGRAMS); \
    return gpulog_call arguments;                                                                  \
  }

#define GPULOG_AROUND_PLAIN_LAUNCH(name)                                                           \
  GPULOG_AROUND_LAUNCH(name, (gpulog_a, gpulog_b, gpulog_c, gpulog_d, gpulog_e, gpulog_f),         \
                       const void *gpulog_a, dim3 gpulog_b, dim3 gpulog_c, void **gpulog_d,        \
                       size_t gpulog_e, cudaStream_t gpulog_f)

extern "C" {

// For <<<...>>>. nvcc calls it from the file that defines the kernel, whichever launches it.
cudaError_t __cudaPopCallConfiguration(dim3 *, dim3 *, size_t *, void *);
GPULOG_AROUND_LAUNCH(__cudaPopCallConfiguration, (gpulog_a, gpulog_b, gpulog_c, gpulog_d),
                     dim3 *gpulog_a, dim3 *gpulog_b, size_t *gpulog_c, void *gpulog_d)

GPULOG_AROUND_PLAIN_LAUNCH(cudaLaunchKernel)
GPULOG_AROUND_PLAIN_LAUNCH(cudaLaunchCooperativeKernel)
GPULOG_AROUND_LAUNCH(cudaLaunchKernelExC, (gpulog_a, gpulog_b, gpulog_c),
                     const cudaLaunchConfig_t *gpulog_a, const void *gpulog_b, void **gpulog_c)
GPULOG_AROUND_LAUNCH(cudaGraphAddKernelNode, (gpulog_a, gpulog_b, gpulog_c, gpulog_d, gpulog_e),
                     cudaGraphNode_t *gpulog_a, cudaGraph_t gpulog_b,
                     const cudaGraphNode_t *gpulog_c, size_t gpulog_d,
                     const cudaKernelNodeParams *gpulog_e)

// A launch through the driver needs a handle from one of these.
GPULOG_AROUND_LAUNCH(cudaGetFuncBySymbol, (gpulog_a, gpulog_b), cudaFunction_t *gpulog_a,
                     const void *gpulog_b)
#if CUDART_VERSION >= 12010
GPULOG_AROUND_LAUNCH(cudaGetKernel, (gpulog_a, gpulog_b), cudaKernel_t *gpulog_a,
                     const void *gpulog_b)
#endif
}

#endif
