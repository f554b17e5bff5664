/* One call of the driver that has been caught, and the hooks that act on each kind.
 *
 * A struct here has a call's first parameters, each in a word of its own. A hook may change them
 * before it makes the call. tests/run/hook_list.py holds their types against cuda.h. */
#ifndef GL_CALL_H
#define GL_CALL_H

#include "run/hook_list.h"

#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define GL_SMALL _Alignas(void *) /* so that it starts a word too */

typedef void *gl_unused;
typedef void *gl_code_handle;   /* a CUmodule or a CUlibrary */
typedef void *gl_kernel_handle; /* a CUfunction or a CUkernel */
typedef const void *gl_image;   /* or the path of a file that has one */
typedef const void *gl_node;    /* some version of a graph node's parameters */

typedef struct gl_call {
  const char *symbol;
  gl_driver_function *real;
  const void *return_address;
  union {
    gl_unused words[GL_CALL_WORDS];
    gl_unused first; /* for a hook that needs no more, or none */
    CUstream stream;
    CUdevice device;
    CUcontext context;
    gl_code_handle unload;
    gl_kernel_handle kernel;
    CUgraph graph;
    CUgraphExec instance;
    struct gl_load_module {
      CUmodule *module;
      gl_image image;
    } load_module;
    struct gl_load_module_with_options {
      CUmodule *module;
      gl_image image;
      unsigned jit_count;
      CUjit_option *jit_names;
      void **jit_values;
    } load_module_with_options;
    struct gl_load_library {
      CUlibrary *library;
      gl_image image;
      CUjit_option *jit_names;
      void **jit_values;
      unsigned jit_count;
      CUlibraryOption *names;
      void **values;
      unsigned count;
    } load_library;
    struct gl_get_kernel {
      gl_kernel_handle *kernel;
      gl_code_handle code;
      const char *symbol;
    } get_kernel;
    struct gl_list_kernels {
      gl_kernel_handle *kernels;
      unsigned room;
      gl_code_handle code;
    } list_kernels;
    struct gl_get_function {
      CUfunction *function;
      gl_kernel_handle kernel;
    } get_function;
    struct gl_set_attribute {
      CUfunction_attribute attribute;
      GL_SMALL int value;
      CUkernel kernel;
      CUdevice device;
    } set_attribute;
    struct gl_set_cache {
      CUkernel kernel;
      CUfunc_cache config;
      GL_SMALL CUdevice device;
    } set_cache;
    struct {
      gl_unused module;
      CUlibrary library;
    } get_module;
    struct {
      gl_unused address, size;
      CUlibrary library;
    } get_global;
    struct {
      gl_unused result, other;
      gl_kernel_handle kernel;
    } get_attribute, block_size;
    struct {
      gl_unused result;
      gl_kernel_handle kernel;
    } occupancy;
    struct {
      CUgraphNode *node;
      gl_unused graph, dependencies, count;
      gl_node parameters;
    } add_node;
    struct {
      gl_unused node, graph, dependencies, edges, count;
      gl_node parameters;
    } add_node_with_edges;
    struct {
      gl_unused node;
      gl_node parameters;
    } set_node;
    struct gl_update_node {
      CUgraphExec instance;
      CUgraphNode node;
      gl_node parameters;
    } update_node;
    struct {
      gl_unused instance, node;
      CUgraph child;
    } update_child;
    struct gl_instantiate {
      CUgraphExec *instance;
      CUgraph graph;
    } instantiate;
    struct gl_update_graph {
      CUgraphExec instance;
      CUgraph graph;
    } update_graph;
    struct gl_launch_kernel {
      gl_kernel_handle kernel;
      GL_SMALL unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes;
      CUstream stream;
      void **arguments;
    } launch;
    struct gl_launch_with_config {
      const CUlaunchConfig *config;
      gl_kernel_handle kernel;
      void **arguments;
    } launch_with_config;
    struct gl_launch_graph {
      CUgraphExec instance;
      CUstream stream;
    } launch_graph;
    struct gl_host_function {
      CUstream stream;
      CUhostFn function;
      void *data;
    } host_function;
    struct gl_add_callback {
      CUstream stream;
      CUstreamCallback function;
      void *data;
    } add_callback;
    struct gl_set_limit {
      CUlimit limit;
      size_t value;
    } set_limit;
    struct gl_get_limit {
      size_t *value;
      CUlimit limit;
    } get_limit;
    struct gl_retain {
      CUcontext *context;
      CUdevice device;
    } retain;
  };
} gl_call;

static inline int gl_call_driver(const gl_call *call) {
  /* As bytes, or the compiler could overlook what a hook has stored there with another type. */
  void *words[GL_CALL_WORDS];
  memcpy(words, (const char *)call + offsetof(gl_call, words), sizeof words);
  return gl_call_with_words(call->real, words);
}

/* The stream that a call means by `given`. Each default stream has one spelling here. */
static inline CUstream gl_stream_meant(const gl_call *call, CUstream given) {
  return given ? given : strstr(call->symbol, "_pt") ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* Each hook makes the call, with what belongs before and after it, and returns its result. */
#define GL_DECLARE_HOOK(symbol, version, hook, arguments)                                          \
  int gl_on_##hook(const gl_call *call, __typeof__(((gl_call *)0)->arguments) *);
GL_HOOKS(GL_DECLARE_HOOK) /* NOLINT(readability-redundant-declaration) */

/* As gl_call_driver, for a call that may wait for the GPU. GPULOG_TIMEOUT's report comes while it
 * still waits. */
int gl_call_with_watch(const gl_call *call);

#endif
