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
    CUstream stream;
    CUdevice device;
    CUcontext context;
    gl_code_handle unload;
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
      gl_unused value, attribute;
      gl_kernel_handle kernel;
    } get_attribute;
    struct {
      gl_kernel_handle kernel;
    } set_function;
    struct {
      gl_unused result;
      gl_kernel_handle kernel;
    } occupancy;
    struct {
      gl_unused grid_size, block_size;
      gl_kernel_handle kernel;
    } block_size;
    struct {
      CUgraphNode *node;
      gl_unused graph, dependencies, count;
      gl_node parameters;
    } add_kernel_node, add_node;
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

/* locate.c */
int gl_on_init(const gl_call *call, const void *words);

/* loads.c */
int gl_on_load_module(const gl_call *call, const struct gl_load_module *load);
int gl_on_load_module_file(const gl_call *call, const struct gl_load_module *load);
int gl_on_load_module_with_options(const gl_call *call,
                                   const struct gl_load_module_with_options *load);
int gl_on_load_library(const gl_call *call, const struct gl_load_library *load);
int gl_on_load_library_file(const gl_call *call, const struct gl_load_library *load);
int gl_on_unload(const gl_call *call, const gl_code_handle *code);

/* handles.c */
int gl_on_get_kernel(const gl_call *call, const struct gl_get_kernel *get);
int gl_on_list_functions(const gl_call *call, const struct gl_list_kernels *list);
int gl_on_list_kernels(const gl_call *call, const struct gl_list_kernels *list);
int gl_on_get_function(const gl_call *call, struct gl_get_function *get);
int gl_on_set_attribute(const gl_call *call, const struct gl_set_attribute *set);
int gl_on_set_cache(const gl_call *call, const struct gl_set_cache *set);
int gl_on_use_library(const gl_call *call, CUlibrary *library);
int gl_on_use_kernel(const gl_call *call, gl_kernel_handle *kernel);

/* nodes.c */
int gl_on_old_kernel_node(const gl_call *call, gl_node *parameters);
int gl_on_kernel_node(const gl_call *call, gl_node *parameters);
int gl_on_any_node(const gl_call *call, gl_node *parameters);
int gl_on_update_old_kernel_node(const gl_call *call, struct gl_update_node *update);
int gl_on_update_kernel_node(const gl_call *call, struct gl_update_node *update);
int gl_on_update_any_node(const gl_call *call, struct gl_update_node *update);

/* graphs.c */
int gl_on_instantiate(const gl_call *call, const struct gl_instantiate *instantiate);
int gl_on_update_graph(const gl_call *call, const struct gl_update_graph *update);
int gl_on_destroy_graph(const gl_call *call, const CUgraph *graph);
int gl_on_destroy_instance(const gl_call *call, const CUgraphExec *instance);

/* launches.c */
int gl_on_launch(const gl_call *call, struct gl_launch_kernel *launch);
int gl_on_launch_with_config(const gl_call *call, struct gl_launch_with_config *launch);
int gl_on_launch_graph(const gl_call *call, const struct gl_launch_graph *launch);
int gl_on_begin_capture(const gl_call *call, const CUstream *stream);

/* waits.c */
int gl_on_wait_for_context(const gl_call *call, const void *words);
int gl_on_wait_for_stream(const gl_call *call, const CUstream *stream);
int gl_on_wait_for_default_stream(const gl_call *call, const void *words);
int gl_on_wait(const gl_call *call, const void *words);
int gl_on_possible_wait(const gl_call *call, const void *words);
int gl_on_query(const gl_call *call, const void *words);
int gl_on_host_function(const gl_call *call, struct gl_host_function *add);
int gl_on_add_callback(const gl_call *call, struct gl_add_callback *add);

/* stack.c */
int gl_on_set_limit(const gl_call *call, struct gl_set_limit *set);
int gl_on_get_limit(const gl_call *call, const struct gl_get_limit *get);

/* endings.c */
int gl_on_retain(const gl_call *call, const struct gl_retain *retain);
int gl_on_release(const gl_call *call, const CUdevice *device);
int gl_on_reset(const gl_call *call, const CUdevice *device);
int gl_on_destroy_context(const gl_call *call, const CUcontext *context);

#endif
