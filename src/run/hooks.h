/* The driver's functions that gpulog-run stands in front of. preload.c catches the calls, and
 * src/cuda/hooks acts on them.
 *
 * Each takes at most GL_CALL_WORDS integers and pointers. x86-64 and aarch64 pass those in a word
 * each, and a callee ignores words that it does not take. So one signature serves for all. */
#ifndef GL_HOOKS_H
#define GL_HOOKS_H

#include <stdint.h>

enum { GL_CALL_WORDS = 11 };

#define GL_WORD_PARAMETERS                                                                         \
  void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,        \
      void *a9, void *a10

typedef int gl_driver_function(GL_WORD_PARAMETERS);

/* `at` and `stream_at` are arguments' numbers. */
typedef enum gl_hook_kind {
  GL_FINDS,          /* cuGetProcAddress */
  GL_LOADS_MODULE,   /* `at` is the count of options for the compiler, if not 0 */
  GL_LOADS_LIBRARY,  /* for these two and the next, `stream_at` is 1 if the image is a file */
  GL_UNLOADS,        /* a module or a library */
  GL_GIVES_KERNEL,   /* by name */
  GL_GIVES_FUNCTION, /* for the kernel `at` */
  GL_LISTS_KERNELS,  /* of a library, or with `at` a module's functions */
  GL_SETS_KERNEL,    /* for one device; `at` is the kernel */
  GL_USES_LIBRARY,   /* `at`, in the current context */
  GL_USES_KERNEL,    /* likewise */
  GL_TAKES_NODE,     /* `at` is a CUDA_KERNEL_NODE_PARAMS; at 2, for an instantiated graph */
  GL_TAKES_OLD_NODE, /* of CUDA 11 */
  GL_TAKES_ANY_NODE, /* `at` is a CUgraphNodeParams */
  GL_LAUNCHES,       /* the kernel `at`; if that is 1, its stream is in a CUlaunchConfig */
  GL_LAUNCHES_GRAPH,
  GL_INSTANTIATES, /* the graph at 1, or with `at` updates from it */
  GL_BEGINS_CAPTURE,
  GL_WAITS,      /* the built-in printf has printed when it returns; `at` is a gl_wait_scope */
  GL_MAY_WAIT,   /* it only counts for GPULOG_TIMEOUT */
  GL_QUERIES,    /* it does not wait, but the program learns that work has finished */
  GL_CALLS_BACK, /* `at` is 1 if the callback takes the stream and a status too */
  GL_SETS_LIMIT,
  GL_GETS_LIMIT,
  GL_RETAINS,
  GL_RELEASES,
  GL_RESETS,
  GL_DESTROYS
} gl_hook_kind;

typedef enum gl_wait_scope {
  GL_FOR_SOME,
  GL_FOR_CONTEXT,
  GL_FOR_STREAM,
  GL_FOR_DEFAULT_STREAM
} gl_wait_scope;

/* X(symbol, a CUDA version at which cuGetProcAddress gives it, kind, at, stream_at) */
#define GL_BOTH(X, symbol, suffix, ...) X(symbol, __VA_ARGS__) X(symbol##suffix, __VA_ARGS__)
#define GL_HOOKS(X)                                                                                \
  X(cuGetProcAddress, 11030, GL_FINDS, 0, 0)                                                       \
  X(cuGetProcAddress_v2, 12000, GL_FINDS, 0, 0)                                                    \
  X(cuModuleLoad, 12000, GL_LOADS_MODULE, 0, 1)                                                    \
  X(cuModuleLoadData, 12000, GL_LOADS_MODULE, 0, 0)                                                \
  X(cuModuleLoadDataEx, 12000, GL_LOADS_MODULE, 2, 0)                                              \
  X(cuModuleLoadFatBinary, 12000, GL_LOADS_MODULE, 0, 0)                                           \
  X(cuLibraryLoadData, 12000, GL_LOADS_LIBRARY, 0, 0)                                              \
  X(cuLibraryLoadFromFile, 12000, GL_LOADS_LIBRARY, 0, 1)                                          \
  X(cuModuleUnload, 12000, GL_UNLOADS, 0, 0)                                                       \
  X(cuLibraryUnload, 12000, GL_UNLOADS, 0, 0)                                                      \
  X(cuLibraryGetKernel, 12000, GL_GIVES_KERNEL, 0, 0)                                              \
  X(cuLibraryEnumerateKernels, 12040, GL_LISTS_KERNELS, 0, 0)                                      \
  X(cuModuleGetFunction, 12000, GL_GIVES_KERNEL, 0, 0)                                             \
  X(cuModuleEnumerateFunctions, 12040, GL_LISTS_KERNELS, 1, 0)                                     \
  X(cuKernelSetAttribute, 12000, GL_SETS_KERNEL, 2, 0)                                             \
  X(cuKernelSetCacheConfig, 12000, GL_SETS_KERNEL, 0, 0)                                           \
  X(cuLibraryGetModule, 12000, GL_USES_LIBRARY, 1, 0)                                              \
  X(cuLibraryGetGlobal, 12000, GL_USES_LIBRARY, 2, 0)                                              \
  X(cuKernelGetFunction, 12000, GL_GIVES_FUNCTION, 1, 0)                                           \
  X(cuKernelGetAttribute, 12000, GL_USES_KERNEL, 2, 0)                                             \
  X(cuFuncGetAttribute, 12000, GL_USES_KERNEL, 2, 0)                                               \
  X(cuFuncSetAttribute, 12000, GL_USES_KERNEL, 0, 0)                                               \
  X(cuFuncSetCacheConfig, 12000, GL_USES_KERNEL, 0, 0)                                             \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 12000, GL_USES_KERNEL, 1, 0)                      \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 12000, GL_USES_KERNEL, 1, 0)             \
  X(cuOccupancyMaxPotentialBlockSize, 12000, GL_USES_KERNEL, 2, 0)                                 \
  X(cuOccupancyMaxPotentialBlockSizeWithFlags, 12000, GL_USES_KERNEL, 2, 0)                        \
  X(cuOccupancyAvailableDynamicSMemPerBlock, 12000, GL_USES_KERNEL, 1, 0)                          \
  X(cuOccupancyMaxPotentialClusterSize, 12000, GL_USES_KERNEL, 1, 0)                               \
  X(cuOccupancyMaxActiveClusters, 12000, GL_USES_KERNEL, 1, 0)                                     \
  X(cuGraphAddKernelNode, 11030, GL_TAKES_OLD_NODE, 4, 0)                                          \
  X(cuGraphAddKernelNode_v2, 12000, GL_TAKES_NODE, 4, 0)                                           \
  X(cuGraphKernelNodeSetParams, 11030, GL_TAKES_OLD_NODE, 1, 0)                                    \
  X(cuGraphKernelNodeSetParams_v2, 12000, GL_TAKES_NODE, 1, 0)                                     \
  X(cuGraphExecKernelNodeSetParams, 11030, GL_TAKES_OLD_NODE, 2, 0)                                \
  X(cuGraphExecKernelNodeSetParams_v2, 12000, GL_TAKES_NODE, 2, 0)                                 \
  X(cuGraphAddNode, 12020, GL_TAKES_ANY_NODE, 4, 0)                                                \
  X(cuGraphAddNode_v2, 12030, GL_TAKES_ANY_NODE, 5, 0)                                             \
  X(cuGraphAddNode_v3, 13040, GL_TAKES_ANY_NODE, 5, 0)                                             \
  X(cuGraphNodeSetParams, 12020, GL_TAKES_ANY_NODE, 1, 0)                                          \
  X(cuGraphNodeSetParams_v2, 13040, GL_TAKES_ANY_NODE, 1, 0)                                       \
  X(cuGraphExecNodeSetParams, 12020, GL_TAKES_ANY_NODE, 2, 0)                                      \
  X(cuGraphInstantiate_v2, 11030, GL_INSTANTIATES, 0, 0)                                           \
  X(cuGraphInstantiateWithFlags, 12000, GL_INSTANTIATES, 0, 0)                                     \
  GL_BOTH(X, cuGraphInstantiateWithParams, _ptsz, 12000, GL_INSTANTIATES, 0, 0)                    \
  X(cuGraphExecUpdate, 11030, GL_INSTANTIATES, 1, 0)                                               \
  X(cuGraphExecUpdate_v2, 12000, GL_INSTANTIATES, 1, 0)                                            \
  GL_BOTH(X, cuLaunchKernel, _ptsz, 12000, GL_LAUNCHES, 0, 8)                                      \
  GL_BOTH(X, cuLaunchCooperativeKernel, _ptsz, 12000, GL_LAUNCHES, 0, 8)                           \
  GL_BOTH(X, cuLaunchKernelEx, _ptsz, 12000, GL_LAUNCHES, 1, 0)                                    \
  GL_BOTH(X, cuGraphLaunch, _ptsz, 12000, GL_LAUNCHES_GRAPH, 0, 1)                                 \
  GL_BOTH(X, cuStreamBeginCapture_v2, _ptsz, 12000, GL_BEGINS_CAPTURE, 0, 0)                       \
  GL_BOTH(X, cuStreamBeginCaptureToGraph, _ptsz, 12030, GL_BEGINS_CAPTURE, 0, 0)                   \
  GL_BOTH(X, cuStreamBeginRecaptureToGraph, _ptsz, 13030, GL_BEGINS_CAPTURE, 0, 0)                 \
  GL_BOTH(X, cuLaunchHostFunc, _ptsz, 12000, GL_CALLS_BACK, 0, 0)                                  \
  GL_BOTH(X, cuLaunchHostFunc_v2, _ptsz, 13010, GL_CALLS_BACK, 0, 0)                               \
  GL_BOTH(X, cuStreamAddCallback, _ptsz, 12000, GL_CALLS_BACK, 1, 0)                               \
  X(cuCtxSynchronize, 12000, GL_WAITS, GL_FOR_CONTEXT, 0)                                          \
  X(cuCtxSynchronize_v2, 13000, GL_WAITS, GL_FOR_CONTEXT, 0)                                       \
  X(cuEventSynchronize, 12000, GL_WAITS, 0, 0)                                                     \
  X(cuMemFree_v2, 12000, GL_WAITS, 0, 0)                                                           \
  GL_BOTH(X, cuStreamSynchronize, _ptsz, 12000, GL_WAITS, GL_FOR_STREAM, 0)                        \
  GL_BOTH(X, cuMemcpy, _ptds, 12000, GL_WAITS, 0, 0)                                               \
  GL_BOTH(X, cuMemcpyDtoH_v2, _ptds, 12000, GL_WAITS, GL_FOR_DEFAULT_STREAM, 0)                    \
  GL_BOTH(X, cuMemcpyHtoD_v2, _ptds, 12000, GL_WAITS, 0, 0)                                        \
  GL_BOTH(X, cuMemcpy2D_v2, _ptds, 12000, GL_WAITS, 0, 0)                                          \
  GL_BOTH(X, cuMemcpy2DUnaligned_v2, _ptds, 12000, GL_WAITS, 0, 0)                                 \
  GL_BOTH(X, cuMemcpy3D_v2, _ptds, 12000, GL_WAITS, 0, 0)                                          \
  GL_BOTH(X, cuMemcpyAsync, _ptsz, 12000, GL_MAY_WAIT, 0, 0)                                       \
  GL_BOTH(X, cuMemcpyDtoHAsync_v2, _ptsz, 12000, GL_MAY_WAIT, 0, 0)                                \
  GL_BOTH(X, cuStreamQuery, _ptsz, 12000, GL_QUERIES, 0, 0)                                        \
  X(cuEventQuery, 12000, GL_QUERIES, 0, 0)                                                         \
  GL_BOTH(X, cuMemsetD8_v2, _ptds, 12000, GL_QUERIES, 0, 0)                                        \
  X(cuCtxSetLimit, 12000, GL_SETS_LIMIT, 0, 0)                                                     \
  X(cuCtxGetLimit, 12000, GL_GETS_LIMIT, 0, 0)                                                     \
  X(cuDevicePrimaryCtxRetain, 12000, GL_RETAINS, 0, 0)                                             \
  X(cuDevicePrimaryCtxRelease, 10000, GL_RELEASES, 0, 0)                                           \
  X(cuDevicePrimaryCtxRelease_v2, 12000, GL_RELEASES, 0, 0)                                        \
  X(cuDevicePrimaryCtxReset, 10000, GL_RESETS, 0, 0)                                               \
  X(cuDevicePrimaryCtxReset_v2, 12000, GL_RESETS, 0, 0)                                            \
  X(cuCtxDestroy_v2, 12000, GL_DESTROYS, 0, 0)

typedef struct gl_hook {
  const char *symbol;
  int version;
  gl_hook_kind kind;
  int at, stream_at;
} gl_hook;

typedef struct gl_call {
  const gl_hook *hook;
  gl_driver_function *real;
  void *words[GL_CALL_WORDS];
} gl_call;

static inline int gl_call_driver(const gl_call *call) {
  void *const *a = call->words;
  return call->real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

/* Makes the call, with what belongs before and after it. A change to this file needs a new name. */
#define GL_HOOK_ENTRY gpulog_private_hook_3
__attribute__((visibility("default"))) int GL_HOOK_ENTRY(gl_call *call);

#endif
