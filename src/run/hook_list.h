/* The driver's functions that gpulog-run stands in front of. preload.c catches the calls, and
 * hooks/ acts on them.
 *
 * Each takes at most GL_CALL_WORDS integers and pointers. x86-64 and aarch64 pass those in a word
 * each, and a callee ignores words that it does not take. So preload.c can pass any call on without
 * knowing its types. hooks/call.h gives the words their names and types again. */
#ifndef GL_HOOK_LIST_H
#define GL_HOOK_LIST_H

enum { GL_CALL_WORDS = 11 };

#define GL_WORD_PARAMETERS                                                                         \
  void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,        \
      void *a9, void *a10

typedef int gl_driver_function(GL_WORD_PARAMETERS);

static inline int gl_call_with_words(gl_driver_function *function, void *const a[GL_CALL_WORDS]) {
  return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

/* X(symbol, a CUDA version at which cuGetProcAddress gives it, hook, arguments)
 * A call of the symbol becomes gl_on_HOOK(call, &call->ARGUMENTS). */
#define GL_BOTH(X, symbol, suffix, ...) X(symbol, __VA_ARGS__) X(symbol##suffix, __VA_ARGS__)
#define GL_HOOKS(X)                                                                                \
  X(cuInit, 12000, init, first)                                                                    \
  X(cuModuleLoad, 12000, load_module, load_module)                                                 \
  X(cuModuleLoadData, 12000, load_module, load_module)                                             \
  X(cuModuleLoadDataEx, 12000, load_module_with_options, load_module_with_options)                 \
  X(cuModuleLoadFatBinary, 12000, load_module, load_module)                                        \
  X(cuLibraryLoadData, 12000, load_library, load_library)                                          \
  X(cuLibraryLoadFromFile, 12000, load_library, load_library)                                      \
  X(cuModuleUnload, 12000, unload, unload)                                                         \
  X(cuLibraryUnload, 12000, unload, unload)                                                        \
  X(cuModuleGetFunction, 12000, get_kernel, get_kernel)                                            \
  X(cuLibraryGetKernel, 12000, get_kernel, get_kernel)                                             \
  X(cuModuleEnumerateFunctions, 12040, list_functions, list_kernels)                               \
  X(cuLibraryEnumerateKernels, 12040, list_kernels, list_kernels)                                  \
  X(cuKernelGetFunction, 12000, get_function, get_function)                                        \
  X(cuKernelSetAttribute, 12000, set_attribute, set_attribute)                                     \
  X(cuKernelSetCacheConfig, 12000, set_cache, set_cache)                                           \
  X(cuLibraryGetModule, 12000, use_library, get_module.library)                                    \
  X(cuLibraryGetGlobal, 12000, use_library, get_global.library)                                    \
  X(cuKernelGetAttribute, 12000, use_kernel, get_attribute.kernel)                                 \
  X(cuFuncGetAttribute, 12000, use_kernel, get_attribute.kernel)                                   \
  X(cuFuncSetAttribute, 12000, use_kernel, kernel)                                                 \
  X(cuFuncSetCacheConfig, 12000, use_kernel, kernel)                                               \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 12000, use_kernel, occupancy.kernel)              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 12000, use_kernel, occupancy.kernel)     \
  X(cuOccupancyAvailableDynamicSMemPerBlock, 12000, use_kernel, occupancy.kernel)                  \
  X(cuOccupancyMaxPotentialClusterSize, 12000, use_kernel, occupancy.kernel)                       \
  X(cuOccupancyMaxActiveClusters, 12000, use_kernel, occupancy.kernel)                             \
  X(cuOccupancyMaxPotentialBlockSize, 12000, use_kernel, block_size.kernel)                        \
  X(cuOccupancyMaxPotentialBlockSizeWithFlags, 12000, use_kernel, block_size.kernel)               \
  X(cuGraphAddKernelNode, 11030, node, add_node.parameters)                                        \
  X(cuGraphAddKernelNode_v2, 12000, node, add_node.parameters)                                     \
  X(cuGraphKernelNodeSetParams, 11030, node, set_node.parameters)                                  \
  X(cuGraphKernelNodeSetParams_v2, 12000, node, set_node.parameters)                               \
  X(cuGraphAddNode, 12020, node, add_node.parameters)                                              \
  X(cuGraphAddNode_v2, 12030, node, add_node_with_edges.parameters)                                \
  X(cuGraphAddNode_v3, 13040, node, add_node_with_edges.parameters)                                \
  X(cuGraphNodeSetParams, 12020, node, set_node.parameters)                                        \
  X(cuGraphNodeSetParams_v2, 13040, node, set_node.parameters)                                     \
  X(cuGraphExecKernelNodeSetParams, 11030, update_node, update_node)                               \
  X(cuGraphExecKernelNodeSetParams_v2, 12000, update_node, update_node)                            \
  X(cuGraphExecNodeSetParams, 12020, update_node, update_node)                                     \
  X(cuGraphExecHostNodeSetParams, 12000, update_host_node, update_node)                            \
  X(cuGraphExecChildGraphNodeSetParams, 12000, update_child, update_child.child)                   \
  X(cuGraphInstantiate_v2, 11030, instantiate, instantiate)                                        \
  X(cuGraphInstantiateWithFlags, 12000, instantiate, instantiate)                                  \
  GL_BOTH(X, cuGraphInstantiateWithParams, _ptsz, 12000, instantiate, instantiate)                 \
  X(cuGraphExecUpdate, 11030, update_graph, update_graph)                                          \
  X(cuGraphExecUpdate_v2, 12000, update_graph, update_graph)                                       \
  X(cuGraphDestroy, 12000, destroy_graph, graph)                                                   \
  X(cuGraphExecDestroy, 12000, destroy_instance, instance)                                         \
  GL_BOTH(X, cuLaunchKernel, _ptsz, 12000, launch, launch)                                         \
  GL_BOTH(X, cuLaunchCooperativeKernel, _ptsz, 12000, launch, launch)                              \
  GL_BOTH(X, cuLaunchKernelEx, _ptsz, 12000, launch_with_config, launch_with_config)               \
  GL_BOTH(X, cuGraphLaunch, _ptsz, 12000, launch_graph, launch_graph)                              \
  GL_BOTH(X, cuStreamBeginCapture_v2, _ptsz, 12000, begin_capture, stream)                         \
  GL_BOTH(X, cuStreamBeginCaptureToGraph, _ptsz, 12030, begin_capture, stream)                     \
  GL_BOTH(X, cuStreamBeginRecaptureToGraph, _ptsz, 13030, begin_capture, stream)                   \
  GL_BOTH(X, cuLaunchHostFunc, _ptsz, 12000, host_function, host_function)                         \
  GL_BOTH(X, cuLaunchHostFunc_v2, _ptsz, 13010, host_function, host_function)                      \
  GL_BOTH(X, cuStreamAddCallback, _ptsz, 12000, add_callback, add_callback)                        \
  X(cuCtxSynchronize, 12000, wait_for_context, first)                                              \
  X(cuCtxSynchronize_v2, 13000, wait_for_context, first)                                           \
  GL_BOTH(X, cuStreamSynchronize, _ptsz, 12000, wait_for_stream, stream)                           \
  GL_BOTH(X, cuMemcpyDtoH_v2, _ptds, 12000, wait_for_default_stream, first)                        \
  X(cuEventSynchronize, 12000, wait, first)                                                        \
  X(cuMemFree_v2, 12000, wait, first)                                                              \
  GL_BOTH(X, cuMemcpy, _ptds, 12000, wait, first)                                                  \
  GL_BOTH(X, cuMemcpyHtoD_v2, _ptds, 12000, wait, first)                                           \
  GL_BOTH(X, cuMemcpy2D_v2, _ptds, 12000, wait, first)                                             \
  GL_BOTH(X, cuMemcpy2DUnaligned_v2, _ptds, 12000, wait, first)                                    \
  GL_BOTH(X, cuMemcpy3D_v2, _ptds, 12000, wait, first)                                             \
  GL_BOTH(X, cuMemcpyAsync, _ptsz, 12000, possible_wait, first)                                    \
  GL_BOTH(X, cuMemcpyDtoHAsync_v2, _ptsz, 12000, possible_wait, first)                             \
  GL_BOTH(X, cuStreamQuery, _ptsz, 12000, query, first)                                            \
  X(cuEventQuery, 12000, query, first)                                                             \
  GL_BOTH(X, cuMemsetD8_v2, _ptds, 12000, query, first)                                            \
  X(cuCtxSetLimit, 12000, set_limit, set_limit)                                                    \
  X(cuCtxGetLimit, 12000, get_limit, get_limit)                                                    \
  X(cuDevicePrimaryCtxRetain, 12000, retain, retain)                                               \
  X(cuDevicePrimaryCtxRelease, 10000, release, device)                                             \
  X(cuDevicePrimaryCtxRelease_v2, 12000, release, device)                                          \
  X(cuDevicePrimaryCtxReset, 10000, reset, device)                                                 \
  X(cuDevicePrimaryCtxReset_v2, 12000, reset, device)                                              \
  X(cuCtxDestroy_v2, 12000, destroy_context, context)

/* The library's entry, which runs hook `number` of that list around `real`, for a call that returns
 * to `from`. A change to the list needs a new name here. */
#define GL_HOOK_ENTRY gpulog_private_hook_5
typedef int gl_hook_entry(int number, gl_driver_function *real, void *const words[GL_CALL_WORDS],
                          const void *from);
__attribute__((visibility("default"))) gl_hook_entry GL_HOOK_ENTRY;

/* The driver calls abort once it has written a core dump. The library may have this run first. */
#define GL_BEFORE_ABORT gpulog_run_before_abort
#define GL_TEXT_OF(name) GL_TEXT_OF_EXPANDED(name)
#define GL_TEXT_OF_EXPANDED(name) #name

#endif
