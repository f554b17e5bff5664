/* What the driver has given the program: contexts, code, kernels and graphs, by their handles.
 *
 * One lock guards all of it, and is held across no CUDA call: a load may wait for a kernel that
 * waits for another thread's launch. So two threads may do the same work, and all of it bears
 * repeating. A program uses no code as it unloads it, and no context as it destroys it, so what a
 * thread has found stays. */
#ifndef GL_REGISTRY_H
#define GL_REGISTRY_H

#include "base/map.h"
#include "base/vector.h"
#include "report/history.h"

#include <cuda.h>

typedef struct gl_context {
  CUcontext handle; /* NULL until it is set up */
  int ordinal, architecture;
  uint64_t writer; /* its address there, or 0 if printf stays the built-in one */
  uint64_t assertfail;
  bool has_stack_for_writer;
  size_t stack_limit; /* that the program then sees */
} gl_context;

/* A module or a library. */
typedef struct gl_code {
  struct gl_library *library; /* for a library that prints or logs; see libraries.h */
  CUcontext context;          /* with which a module ends; NULL for a library */
  bool asserts;
  GL_VECTOR(const void *) handles;
} gl_code;

/* A CUfunction or a CUkernel. */
typedef struct gl_handle {
  gl_kernel *kernel;
  const void *code;           /* the handle of the code that it goes with */
  struct gl_library *library; /* if it stands for a kernel in each of that one's copies */
  bool may_assert;            /* as its code does */
} gl_handle;

/* A variable in some code, which must point at a ring before that code runs. */
typedef struct gl_code_binding {
  const void *code;
  gl_context context;
  CUdeviceptr address;
  bool is_writers;
  uint64_t session; /* to which it was last bound */
} gl_code_binding;

typedef struct gl_registry {
  gl_map contexts;  /* a gl_context for each of CUDA's ids, which are never used again */
  gl_map code;      /* a gl_code for each handle */
  gl_map handles;   /* a gl_handle for each */
  gl_map instances; /* of graphs: a pointer to a gl_graph, which is held */
  gl_map nodes;     /* of graphs: a gl_launch with the kernel and the caller that made it */
  GL_VECTOR(gl_code_binding) bindings;
} gl_registry;

/* Goes up whenever a handle may come to mean another kernel, or a copy may lack a setting. */
extern atomic_uint_least64_t gl_handle_changes;

gl_registry *gl_registry_lock(void);
void gl_registry_unlock(void);

static inline void gl_registry_leave_block(gl_registry *const *held) {
  (void)held;
  gl_registry_unlock();
}

/* Declares `registry`, which is locked to the end of the block. */
#define GL_WITH_REGISTRY                                                                           \
  gl_registry *const registry __attribute__((cleanup(gl_registry_leave_block), unused)) =          \
      gl_registry_lock()

/* The calls below take the lock themselves. */

/* Code that has just been loaded. It replaces any that had its handle. False if memory ran out. */
bool gl_register_code(const void *handle, CUcontext context, struct gl_library *library,
                      bool asserts);
struct gl_library *gl_library_behind(const void *code);

/* A handle that comes back for another kernel is registered again before it can be launched. */
void gl_register_handle(const void *handle, gl_handle facts);
/* Zeros if it is not known. */
gl_handle gl_handle_facts(const void *handle);

/* With its kernels and bindings. Binding must be paused for these two. */
void gl_forget_code(const void *handle);
/* With its modules and bindings. */
void gl_forget_context(CUcontext handle, unsigned long long id);

#endif
