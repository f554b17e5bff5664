/* What happens around each of the driver's calls in run/hooks.h. */
#include "cuda/driver.h"
#include "cuda/hooks/callbacks.h"
#include "cuda/hooks/graphs.h"
#include "cuda/hooks/launches.h"
#include "cuda/hooks/libraries.h"
#include "cuda/hooks/stack.h"
#include "report/kernels.h"
#include "ring/memory.h"
#include "runtime/hooked.h"

#include <gpulog/gpulog.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

static unsigned number_in(const void *word) {
  return (unsigned)(uintptr_t)word;
}

/* ---- Loading ---- */

static int load_module(gl_call *call, gl_bytes image) {
  CUmodule *module = call->words[0];
  const int at = call->hook->at;
  const gl_jit_options options = {at ? number_in(call->words[at]) : 0, call->words[at + 1],
                                  call->words[at + 2]};
  gl_findings found = gl_examine(image, gl_architecture_of(gl_current_device()));
  gl_context context;
  const bool matters = (found.prints || found.bindings.size) && gl_context_of(NULL, &context);
  gl_buffer patched =
      matters ? gl_take_over_image(image, &found, &context, options) : (gl_buffer){0};
  const bool taken = patched.size && !gl_cu.ModuleLoadData(module, patched.data);
  const int error = taken ? 0 : gl_call_driver(call);
  if (patched.size && !taken && !error)
    gl_leave_alone("the driver refused the changed image");
  if (matters && !error)
    gl_add_bindings(&context, *module, NULL, &found.bindings);
  gl_buffer_free(&patched);
  gl_findings_free(&found);
  return error;
}

/* With a NUL behind it, for PTX. Empty if it cannot be read, which the driver will tell. */
static gl_buffer read_file(const char *path) {
  gl_buffer bytes = {0};
  struct stat facts;
  FILE *file = stat(path, &facts) || !S_ISREG(facts.st_mode) ? NULL : fopen(path, "re");
  if (!file)
    return bytes;
  const size_t size = (size_t)facts.st_size < GL_MAX_IMAGE - 1 ? (size_t)facts.st_size : 0;
  if (gl_buffer_reserve(&bytes, size + 1))
    bytes.size = fread(bytes.data, 1, size, file);
  gl_buffer_append(&bytes, "", 1);
  fclose(file);
  return bytes;
}

static int load(gl_call *call) {
  const void *given = call->words[1];
  if (!call->words[0] || !given || gl_driver_load())
    return gl_call_driver(call);
  gl_hooked_poll(false);
  const bool is_file = call->hook->stream_at;
  gl_buffer copy = is_file ? read_file(given) : gl_image_with_parts(given);
  if (is_file && !copy.size)
    return gl_call_driver(call);
  const gl_bytes image = is_file     ? gl_image_at(copy.data, copy.size)
                         : copy.size ? gl_bytes_of(&copy)
                                     : gl_image_at(given, GL_MAX_IMAGE);
  const int error =
      (call->hook->kind == GL_LOADS_MODULE ? load_module : gl_library_load)(call, image);
  gl_buffer_free(&copy);
  return error;
}

static void gave(void *code, void *handle, const char *symbol) {
  gl_name_handle(handle, symbol);
  gl_library_gave(code, handle, symbol);
}

/* The functions that it needs are older than the one that lists, but newer than CUDA 12.0. */
static void note_listed(bool of_module, void *code, void *const *handles, unsigned room) {
  CUresult (*count_in)(unsigned *, void *) = NULL;
  CUresult (*name_of)(const char **, void *) = NULL;
  unsigned count = 0;
  if (!gl_driver_find(of_module ? "cuModuleGetFunctionCount" : "cuLibraryGetKernelCount", 12040,
                      (void **)&count_in) ||
      !gl_driver_find(of_module ? "cuFuncGetName" : "cuKernelGetName", 12040, (void **)&name_of) ||
      count_in(&count, code))
    return;
  const char *name = NULL;
  for (unsigned i = 0; i < GL_MIN(count, room) && !name_of(&name, handles[i]); i++)
    gave(code, handles[i], name);
}

static int give_function(gl_call *call) {
  const void *kernel = call->words[1];
  int error = gl_turn_kernel(&call->words[1], NULL, NULL);
  if (!error && !(error = gl_call_driver(call)))
    gl_alias_handle(*(void **)call->words[0], kernel);
  return error;
}

static int unload(const gl_call *call) {
  gl_pause_binding();
  gl_forget_bindings(call->words[0]);
  const int error = gl_library_unload(call);
  gl_resume_binding();
  gl_hooked_poll(false);
  return error;
}

/* ---- Launching ---- */

/* Each default stream has one spelling here. */
static CUstream stream_of(const gl_hook *hook, CUstream given) {
  return given ? given : strstr(hook->symbol, "_pt") ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static bool may_start_early(const CUlaunchConfig *config) {
  for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      return config->attrs[i].value.programmaticStreamSerializationAllowed;
  return false;
}

static bool launches_block(void) {
  static atomic_int known; /* 1 for no, and 2 for yes */
  const char *value = known ? NULL : getenv("CUDA_LAUNCH_BLOCKING");
  if (!known)
    known = 1 + (value && strtol(value, NULL, 10) == 1);
  return known == 2;
}

static int launch(gl_call *call) {
  const gl_hook *hook = call->hook;
  const CUlaunchConfig *config = hook->at ? call->words[0] : NULL;
  CUstream stream = stream_of(hook, !hook->at ? call->words[hook->stream_at]
                                    : config  ? config->hStream
                                              : NULL);
  const void *handle = hook->kind == GL_LAUNCHES ? call->words[hook->at] : NULL;
  int error = handle ? gl_turn_kernel(&call->words[hook->at], stream, NULL) : 0;
  if (error)
    return error;
  gl_bind_pending();
  gl_hooked_poll(false);
  if ((error = gl_launch_with_notes(call, handle, stream, may_start_early(config))))
    gl_hooked_deliver(hook->symbol, error, false);
  else if (launches_block())
    gl_hooked_poll(false);
  return error;
}

/* CUgraphNodeParams, which CUDA 12.0 lacks. The driver writes to one for some other types. */
typedef struct any_node {
  CUgraphNodeType type;
  int reserved[3];
  union {
    CUDA_KERNEL_NODE_PARAMS kernel;
    long long padding[30];
  };
} any_node;

static int take_node(gl_call *call) {
  void **word = &call->words[call->hook->at];
  const gl_hook_kind kind = call->hook->kind;
  any_node node = {0};
  if (!*word ||
      (kind == GL_TAKES_ANY_NODE && ((any_node *)*word)->type != CU_GRAPH_NODE_TYPE_KERNEL))
    return gl_call_driver(call);
  const size_t size = kind == GL_TAKES_ANY_NODE ? sizeof node
                      : kind == GL_TAKES_NODE   ? sizeof node.kernel
                                                : offsetof(CUDA_KERNEL_NODE_PARAMS, kern);
  *word = memcpy(kind == GL_TAKES_ANY_NODE ? (void *)&node : &node.kernel, *word, size);
  if (call->hook->at == 2)
    gl_node_changes(call->words[0], call->words[1],
                    node.kernel.func ? (void *)node.kernel.func : node.kernel.kern);
  const int error = node.kernel.func
                        ? gl_turn_kernel((void **)&node.kernel.func, NULL, NULL)
                        : gl_turn_kernel((void **)&node.kernel.kern, NULL, node.kernel.ctx);
  return error ? error : gl_call_driver(call);
}

static int wait(const gl_call *call) {
  const gl_hook *hook = call->hook;
  const uint64_t ticket = gl_kernels_ticket();
  gl_watch watch;
  gl_watch_begin(&watch, hook->symbol);
  const int error = gl_call_driver(call);
  gl_watch_end(&watch);
  CUstream stream = stream_of(hook, hook->at == GL_FOR_STREAM ? call->words[0] : NULL);
  if (!error && hook->at && ticket)
    gl_kernels_ended(ticket, gl_current_device(),
                     hook->at == GL_FOR_CONTEXT ? GL_ANY_STREAM : stream);
  if (hook->kind == GL_WAITS || error)
    gl_hooked_deliver(hook->symbol, error, hook->at == GL_FOR_CONTEXT);
  return error;
}

/* ---- The end of a context ---- */

static struct {
  CUcontext _Atomic handle;
  atomic_int references; /* the program's */
} primary[GL_MAX_DEVICES];

static int end_context(const gl_call *call) {
  const gl_hook_kind kind = call->hook->kind;
  const unsigned ordinal = number_in(call->words[0]) % GL_MAX_DEVICES;
  CUcontext context = kind == GL_DESTROYS ? call->words[0] : primary[ordinal].handle;
  if ((kind == GL_RELEASES && --primary[ordinal].references) || !context || !gl_driver_loaded() ||
      (kind != GL_DESTROYS && !gl_device_is_active((int)ordinal)))
    return gl_call_driver(call);
  gl_pause_binding();
  gl_hooked_leave(call->hook->symbol, context);
  const int error = gl_call_driver(call);
  if (!error && (kind != GL_RELEASES || !gl_device_is_active((int)ordinal))) {
    gl_forget_bindings(context);
    gl_forget_copies(context);
  }
  gl_resume_binding();
  return error;
}

/* ---- All ---- */

static void after_success(const gl_call *call) {
  void *const *words = call->words;
  switch (call->hook->kind) {
  case GL_GIVES_KERNEL:
    gave(words[1], *(void **)words[0], words[2]);
    break;
  case GL_LISTS_KERNELS:
    note_listed(call->hook->at, words[2], words[0], number_in(words[1]));
    break;
  case GL_SETS_KERNEL:
    gl_library_keep_setting(call);
    break;
  case GL_BEGINS_CAPTURE:
    if (gl_hooked_may_drain())
      gpulog_private_follow_capture(words[0]);
    break;
  case GL_QUERIES:
    gl_hooked_poll(false);
    break;
  case GL_RETAINS:
    primary[number_in(words[1]) % GL_MAX_DEVICES].handle = *(CUcontext *)words[0];
    primary[number_in(words[1]) % GL_MAX_DEVICES].references++;
    break;
  default:
    break;
  }
}

int GL_HOOK_ENTRY(gl_call *call) {
  int error = 0;
  switch (call->hook->kind) {
  case GL_LOADS_MODULE:
  case GL_LOADS_LIBRARY:
    return load(call);
  case GL_UNLOADS:
    return unload(call);
  case GL_LAUNCHES:
  case GL_LAUNCHES_GRAPH:
    return launch(call);
  case GL_TAKES_NODE:
  case GL_TAKES_OLD_NODE:
  case GL_TAKES_ANY_NODE:
    return take_node(call);
  case GL_WAITS:
  case GL_MAY_WAIT:
    return wait(call);
  case GL_RELEASES:
  case GL_RESETS:
  case GL_DESTROYS:
    return end_context(call);
  case GL_CALLS_BACK:
    return gl_add_callback(call, stream_of(call->hook, call->words[0]));
  case GL_SETS_LIMIT:
    return gl_stack_set_limit(call);
  case GL_GETS_LIMIT:
    return gl_stack_get_limit(call);
  case GL_INSTANTIATES:
    gl_bind_pending();
    return gl_instantiate_with_notes(call, call->hook->at);
  case GL_GIVES_FUNCTION:
    return give_function(call);
  case GL_USES_LIBRARY:
    error = gl_turn_library(&call->words[call->hook->at]);
    break;
  case GL_USES_KERNEL:
    error = gl_turn_kernel(&call->words[call->hook->at], NULL, NULL);
    break;
  default:
    break;
  }
  if (!error && !(error = gl_call_driver(call)))
    after_success(call);
  return error;
}
